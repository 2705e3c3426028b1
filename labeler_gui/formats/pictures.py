"""The one picture loader. The canvas, thumbnails, the engine and export all see the same upright RGB pixels."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from ..errors import ImageError

SUFFIXES = frozenset({
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif", ".heic", ".heif", ".avif",
    ".ppm", ".pgm",
})  # fmt: skip
MOST_PIXELS = 150_000_000
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "HEIF", "AVIF", "PPM")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
Image.MAX_IMAGE_PIXELS = None  # our own limit takes its place


@dataclass(frozen=True)
class Decoded:
    pixels: np.ndarray  # (h, w, 3) uint8
    shape: tuple[int, int]  # the full height and width, which a quick look's pixels may fall short of
    frames: int = 1


def read_picture(path: Path, at_least: int | None = None) -> Decoded:
    """The first frame. With `at_least`, a JPEG may come smaller and sooner, with a long side of about that or more."""
    if (deep := _deep_pixels(path)) is not None:
        return deep
    with opened(path) as image:
        shape = _upright_shape(image)
        frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        if at_least:
            scale = at_least / max(image.size)
            image.draft(None, (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
        ImageOps.exif_transpose(image, in_place=True)
        return Decoded(_rgb(image), shape, frames)


def picture_shape(path: Path) -> tuple[int, int]:
    """Height and width as displayed, from the header alone where that says it."""
    with suppress(ImageError), opened(path) as image:
        return _upright_shape(image)
    return read_picture(path).shape


def portable_copy(path: Path, jpeg_only: bool = False) -> tuple[bytes, str]:
    """An upright 8-bit copy that any trainer reads, and its suffix. It is the file itself where that will do."""
    was_jpeg = False
    with suppress(ImageError), opened(path) as image:
        was_jpeg = image.format in ("JPEG", "MPO")
        plain = (
            image.mode in ("RGB", "L")
            and _orientation(image) == 1
            and not _is_deep_png(path)
            and not image.has_transparency_data
        )
        if plain and (was_jpeg or (image.format == "PNG" and not jpeg_only)):
            return path.read_bytes(), ".jpg" if was_jpeg else ".png"
    suffix = ".jpg" if was_jpeg or jpeg_only else ".png"
    return encoded(read_picture(path).pixels, suffix), suffix


def encoded(pixels: np.ndarray, suffix: str, quality: int = 97) -> bytes:
    buffer = io.BytesIO()
    if suffix == ".jpg":
        Image.fromarray(pixels).save(buffer, "JPEG", quality=quality, subsampling=0)
    else:
        Image.fromarray(pixels).save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


@contextmanager
def opened(source: Path | io.BytesIO) -> Iterator[ImageFile.ImageFile]:
    """Pillow's picture, within our limit. Whatever goes wrong in the block is an `ImageError` that gives the cause."""
    with _explained(source), Image.open(source, formats=_formats()) as image:
        _check_size(image.height, image.width)
        yield image


@contextmanager
def _explained(source: Path | io.BytesIO) -> Iterator[None]:
    try:
        yield
    except ImageError:
        raise
    except FileNotFoundError:
        raise ImageError("the file is missing") from None
    except UnidentifiedImageError:
        if isinstance(source, Path) and not source.stat().st_size:
            raise ImageError("the file is empty") from None
        if isinstance(source, Path) and source.suffix.lower() in (".heic", ".heif") and "HEIF" not in _formats():
            raise ImageError("HEIC needs the extra 'heic': pip install pillow-heif") from None
        raise ImageError("it is not a picture in a known format, or its start is damaged") from None
    except Exception as error:  # decoders raise errors of every kind
        cause = "the file is cut short" if "truncated" in str(error).lower() else f"it cannot be read ({error})"
        raise ImageError(cause) from error


@cache
def _formats() -> tuple[str, ...]:
    """Only these decoders ever see a file, whatever its name says."""
    with suppress(ImportError):
        from pillow_heif import register_heif_opener

        register_heif_opener()
    Image.init()
    return tuple(name for name in _FORMATS if name in Image.OPEN)


def _check_size(height: int, width: int) -> None:
    if not 0 < height * width <= MOST_PIXELS:
        raise ImageError(f"it is {width} × {height} pixels, and the limit is {MOST_PIXELS // 10**6} megapixels")


def _orientation(image: Image.Image) -> int:
    return int(image.getexif().get(ExifTags.Base.Orientation, 1))


def _upright_shape(image: Image.Image) -> tuple[int, int]:
    turned = image.format != "TIFF" and _orientation(image) in (5, 6, 7, 8)  # Pillow has already turned a TIFF's size
    return image.size if turned else (image.height, image.width)


def _rgb(image: Image.Image) -> np.ndarray:
    if image.mode[0] in "IF":
        return _stretched(np.asarray(image))
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):
            image = (
                ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB")
                or image
            )
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _is_deep_png(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.read(25)
    return header[:4] == b"\x89PNG" and header[24:] == b"\x10"


def _deep_pixels(path: Path) -> Decoded | None:
    """A PNG or TIFF of more than 8 bits a channel, which Pillow would cut to its top byte or refuse."""
    with _explained(path):
        if _is_deep_png(path):
            from imagecodecs import png_decode

            with opened(path) as image:
                return _upright(png_decode(path.read_bytes()), _orientation(image), 1, "A" in image.mode)
        with path.open("rb") as file:
            if file.read(4) not in _TIFF_SIGNATURES:
                return None
        import tifffile

        with tifffile.TiffFile(path) as tiff:
            page = tiff.pages.first
            if page.dtype is None or page.dtype.itemsize == 1:
                return None
            _check_size(page.imagelength * page.imagedepth * -(-page.samplesperpixel // 4), page.imagewidth)
            values = np.moveaxis(page.asarray(), 0, -1) if page.axes == "SYX" else page.asarray()
            values = -values.astype(np.float32) if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE else values
            return _upright(
                values, page.tags.valueof("Orientation", 1), len(tiff.pages), page.extrasamples[-1:] in ((1,), (2,))
            )


def _upright(values: np.ndarray, orientation: int, frames: int, has_alpha: bool) -> Decoded:
    image = Image.fromarray(_stretched(values[..., :-1] if has_alpha else values))
    if has_alpha:
        image.putalpha(Image.fromarray((values[..., -1] * (255 / max(values[..., -1].max(), 1e-9))).astype(np.uint8)))
    image.getexif()[ExifTags.Base.Orientation] = int(orientation)
    ImageOps.exif_transpose(image, in_place=True)
    return Decoded(_rgb(image), (image.height, image.width), frames)


def _stretched(values: np.ndarray) -> np.ndarray:
    """RGB, with the lowest value black and the highest white."""
    values = np.atleast_3d(values)
    scaled = values[..., : 3 if values.shape[2] >= 3 else 1].astype(np.float32)
    finite = np.isfinite(scaled)
    low, high = (
        (scaled.min(where=finite, initial=np.inf), scaled.max(where=finite, initial=-np.inf))
        if finite.any()
        else (0, 0)
    )
    scaled[~finite] = low
    scaled -= low
    scaled *= 255 / (high - low) if high > low else 0
    return np.ascontiguousarray(np.broadcast_to(np.rint(scaled, out=scaled).astype(np.uint8), (*values.shape[:2], 3)))
