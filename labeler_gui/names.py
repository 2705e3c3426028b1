"""How the names of tags and classes are compared."""

import unicodedata

BACKGROUND = "background"
UNLABELLED = 255


def tidy(name: str) -> str:
    """A name as it is stored: composed, with single spaces and no invisible marks at its ends."""
    return " ".join(unicodedata.normalize("NFC", name).split()).strip("\ufeff\u200b\u200e\u200f ")


def folded(name: str) -> str:
    """Equal for names that differ only in letter case, spacing or Unicode normalisation."""
    return tidy(unicodedata.normalize("NFKC", name).casefold())
