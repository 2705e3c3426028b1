"""The errors that are meant for a person to read."""


class LabelerError(Exception):
    """Something that the user can put right. The message says what happened and what to do."""


class ImageError(LabelerError):
    """One picture cannot be used. The others go on."""


class ModelError(LabelerError):
    """A pretrained network's weights cannot be had."""


class DamagedProjectError(LabelerError):
    """The project file cannot be read, and a backup may take its place."""
