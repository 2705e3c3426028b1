"""Users' files: one module a format, reading and writing."""

MASK_FORMATS = ("png", "voc", "cvat", "coco", "yolo", "labelme")
