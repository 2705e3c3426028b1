import struct
import zlib

import numpy as np
import pytest
import tifffile
from imagecodecs import png_encode
from PIL import Image

from labeler_gui.errors import ImageError
from labeler_gui.formats.folder import Finder, list_pictures
from labeler_gui.formats.output import ForeignFileError, Output, output_stems
from labeler_gui.formats.pictures import picture_shape, portable_copy, read_picture
from tests.scenes import scene

UPRIGHT = np.kron(np.random.default_rng(0).integers(0, 256, (3, 5, 1)), np.ones((16, 16, 3))).astype(np.uint8)
STORED = {  # how each EXIF orientation lays an upright picture out in the file
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.transpose(1, 0, 2),
    6: np.rot90(UPRIGHT),
    7: UPRIGHT[::-1, ::-1].transpose(1, 0, 2),
    8: np.rot90(UPRIGHT, -1),
}


def close(pixels, expected, within=4):
    return pixels.shape == expected.shape and np.abs(pixels.astype(int) - expected).mean() < within


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_is_upright(tmp_path, orientation, suffix):
    (exif := Image.Exif())[274] = orientation
    Image.fromarray(STORED[orientation]).save(path := tmp_path / f"a{suffix}", exif=exif)
    assert close(read_picture(path).pixels, UPRIGHT)
    assert picture_shape(path) == read_picture(path).shape == (48, 80)
    copy, ending = portable_copy(path)
    (tmp_path / f"copy{ending}").write_bytes(copy)
    assert close(np.asarray(Image.open(tmp_path / f"copy{ending}")), UPRIGHT)


@pytest.mark.parametrize(
    ("mode", "name"),
    [("CMYK", "a.jpg"), ("L", "a.JPG"), ("P", "a.gif"), ("RGBA", "a.png"), ("RGB", "图 é.bmp"), ("RGB", "a.heic")],
)
def test_every_mode_looks_the_same(tmp_path, mode, name):
    if name.endswith("heic"):
        pytest.importorskip("pillow_heif").register_heif_opener()
    Image.fromarray(UPRIGHT).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name)
    assert close(read_picture((tmp_path / name).rename(tmp_path / "wrong.png")).pixels, UPRIGHT)


@pytest.mark.parametrize("kind", ["png", "grey png", "tiff", "float tiff"])
def test_deep_pictures_are_scaled_to_their_range(tmp_path, kind):
    values, path = UPRIGHT.astype(np.uint16) * 8 + 300, tmp_path / "a"
    if "png" in kind:
        path.write_bytes(png_encode(np.ascontiguousarray(values[..., 0]) if "grey" in kind else values))
    else:
        tifffile.imwrite(path, values.astype(np.float32) / 1e5 if "float" in kind else values, photometric="rgb")
    assert close(read_picture(path).pixels, (UPRIGHT - UPRIGHT.min()) * (255 / np.ptp(UPRIGHT)), 1)


def test_more_frames_are_counted(tmp_path):
    Image.fromarray(UPRIGHT).save(tmp_path / "a.tif", save_all=True, append_images=[Image.new("RGB", (9, 9))])
    assert (decoded := read_picture(tmp_path / "a.tif")).frames == 2 and close(decoded.pixels, UPRIGHT)


def test_each_cause_is_named(tmp_path):
    Image.fromarray(scene(0)[0]).save(path := tmp_path / "a.jpg")
    header = b"IHDR" + struct.pack(">IIBBBBB", 20_000, 20_000, 8, 2, 0, 0, 0)
    huge = b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + zlib.crc32(header).to_bytes(4) + b"\0\0\0\0IDAT"
    for cause, content in {
        "empty": b"",
        "cut short": path.read_bytes()[:1500],
        "not a picture": b"hello",
        "150 megapixels": huge,
    }.items():
        path.write_bytes(content)
        with pytest.raises(ImageError, match=cause):
            read_picture(path)


def test_only_real_pictures_are_listed(tmp_path):
    for name in ("a.jpg", "sub/B.PNG", "._a.jpg", ".hidden/c.jpg", "Thumbs.db", "__MACOSX/d.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    Output(tmp_path / "out").write("a.png", b"mask")
    assert set(list_pictures(tmp_path)) == {"a.jpg", "sub/B.PNG"}


def test_outputs_never_share_a_name():
    paths = dict(enumerate(["a.jpg", "a.png", "x/1.jpg", "y/1.jpg", "B.jpg", "b.jpg", "a.jpg.png"]))
    stems = output_stems(paths)
    assert len({stem.casefold() for stem in stems.values()}) == len(paths)
    assert [stems[key] for key in (1, 2, 3)] == ["a.png", "x/1", "y/1"]
    assert all(Finder(paths).find(stem, is_stem=True) == {key} for key, stem in stems.items())


def test_only_our_own_files_are_replaced(tmp_path):
    Output(tmp_path).write("ours", b"1")
    Output(tmp_path).write("ours", b"2")
    (tmp_path / "theirs").write_bytes(b"keep")
    for name in ("theirs", "../outside"):
        with pytest.raises(ForeignFileError):
            Output(tmp_path).write(name, b"3")
    assert [(tmp_path / name).read_bytes() for name in ("ours", "theirs")] == [b"2", b"keep"]


def test_a_file_known_under_two_letter_cases_is_not_stale(tmp_path):
    Output(tmp_path).write("A.png", b"mask")
    if not (tmp_path / "a.png").exists():  # as a file system that ignores letter case would have it
        (tmp_path / "a.png").symlink_to("A.png")
    again = Output(tmp_path)
    again.write("a.png", b"mask")
    again.remove_stale()
    assert (tmp_path / "a.png").read_bytes() == b"mask"
