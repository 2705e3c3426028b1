"""Tags that come with a picture: a text file beside it, its folders' names, and its keywords."""

from collections.abc import Callable
from pathlib import Path

from PIL import ExifTags, IptcImagePlugin

from .pictures import opened
from .tables import split_tags
from .text import decoded, read_text, reading

_SUBJECTS = ".//{http://purl.org/dc/elements/1.1/}subject//{http://www.w3.org/1999/02/22-rdf-syntax-ns#}li"
_IPTC_KEYWORDS = (2, 25)


def from_text_file(path: Path, name: str) -> list[str]:
    return [tag for beside in _beside(path, ".txt") for tag in split_tags(read_text(beside))]


def from_folders(path: Path, name: str) -> list[str]:
    return [tag for folder in name.split("/")[:-1] for tag in split_tags(folder)]


def from_keywords(path: Path, name: str) -> list[str]:
    """XMP in the picture or in a sidecar, IPTC, and the keywords that Windows writes."""
    from defusedxml.ElementTree import fromstring

    with opened(path) as image:
        packets = [image.info.get("xmp"), *(sidecar.read_bytes() for sidecar in _beside(path, ".xmp"))]
        iptc = (IptcImagePlugin.getiptcinfo(image) or {}).get(_IPTC_KEYWORDS, [])
        windows = bytes(image.getexif().get(ExifTags.Base.XPKeywords, b"")).decode("utf-16-le").rstrip("\0")
    with reading(f"The XMP of {name}"):
        xmp = [
            item.text or ""
            for packet in packets
            if packet
            for item in fromstring(packet.strip(b"\0 \r\n")).iterfind(_SUBJECTS)
        ]
    return [
        tag
        for text in (*xmp, *map(decoded, [iptc] if isinstance(iptc, bytes) else iptc), windows)
        for tag in split_tags(text)
    ]


SOURCES: dict[str, Callable[[Path, str], list[str]]] = {
    "txt": from_text_file,
    "folders": from_folders,
    "keywords": from_keywords,
}


def _beside(path: Path, suffix: str) -> list[Path]:
    """`a.txt` or `a.jpg.txt`."""
    names = (stem + ending for stem in (path.stem, path.name) for ending in (suffix, suffix.upper()))
    return [path.with_name(name) for name in names if path.with_name(name).is_file()]
