"""Input past each limit is refused by name, in a process whose memory and processor time are capped."""

import json
import struct
import subprocess
import sys
import zipfile
import zlib

import pytest
from openpyxl import Workbook

from labeler_gui.errors import LabelerError
from labeler_gui.formats import folder
from labeler_gui.jobs.opening import open_project

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from labeler_gui.cli import main
main()
"""
SQUARE = [[1, 1], [9, 1], [9, 9]]


def capped(*words):
    if sys.platform != "linux":
        pytest.skip("other systems do not enforce the cap")
    return subprocess.run([sys.executable, "-c", CAPPED, *map(str, words)], capture_output=True, text=True)


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return path


def written(path, content):
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def endless_png(path):
    """It says that it has ten billion pixels."""
    chunks = b"IHDR" + struct.pack(">IIBBBBB", 10**5, 10**5, 8, 0, 0, 0, 0), b"IDAT" + zlib.compress(bytes(10**6))
    body = b"".join((len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + body)
    return path


def swelling_zip(path, name):
    """Its one file says that it unpacks to 4 GB."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, bytes(10**6))
        archive.filelist[0].file_size = 4 * 10**9
    return path


def coco(path, count):
    annotations = [{"image_id": 1, "category_id": n, "segmentation": [sum(SQUARE, [])]} for n in range(count)]  # noqa: RUF017
    return written(path, {
        "images": [{"id": 1, "file_name": "0.png", "height": 96, "width": 128}],
        "categories": [{"id": n, "name": f"c{n}"} for n in range(count)],
        "annotations": annotations,
    })  # fmt: skip


def labelme(path, count):
    return written(path, {"shapes": [{"label": f"c{n}", "points": SQUARE} for n in range(count)]})


def yolo(path, count):
    written(path / "0.txt", "".join(f"{n} 0.1 0.1 0.2 0.1 0.2 0.2\n" for n in range(count)))
    return written(path / "data.yaml", {"names": [f"c{n}" for n in range(count)]})


CASES = {
    "a large table": ("tags", lambda at: sparse(at / "tags.csv", 3 * 10**9), "2 GB"),
    "a large workbook": ("tags", lambda at: sparse(at / "tags.xlsx", 3 * 10**9), "2 GB"),
    "a swelling workbook": ("tags", lambda at: swelling_zip(at / "tags.xlsx", "xl/sharedStrings.xml"), "2 GB"),
    "large JSON": ("coco", lambda at: sparse(at / "coco.json", 3 * 10**9), "2 GB"),
    "a swelling zip": ("cvat", lambda at: swelling_zip(at / "masks.zip", "SegmentationClass/0.png"), "larger than"),
    "a huge mask": ("png", lambda at: endless_png(at / "0.png"), "150 megapixels"),
    "a long name": ("tags", lambda at: written(at / "tags.csv", "0.png," + "a" * 201), "200"),
    "many tags": ("tags", lambda at: written(at / "t.json", {"0.png": [f"c{n}" for n in range(10**5)]}), "255 classes"),
    "many classes in COCO": ("coco", lambda at: coco(at / "coco.json", 300), "255 classes"),
    "many classes in labelme": ("labelme", lambda at: labelme(at / "0.json", 300), "255 classes"),
    "many classes in YOLO": ("yolo", lambda at: yolo(at, 300), "255 classes"),
}


@pytest.mark.parametrize(("format", "make", "limit"), CASES.values(), ids=CASES)
def test_an_import_past_a_limit_is_refused(scenes, tmp_path, format, make, limit):
    (given := tmp_path / "given").mkdir()
    done = capped("import", scenes / "images", "--format", format, make(given))
    assert done.returncode == 1 and limit in done.stderr, done.stderr
    assert not open_project(scenes / "images").works


def test_a_huge_picture_or_library_is_refused(scenes, tmp_path):
    run = "run", scenes / "images", "--tags", scenes / "tags.csv", "--out", tmp_path / "out"
    assert "900 MB" in capped(*run, "--library", sparse(tmp_path / "library", 3 * 10**9)).stderr
    for path in (scenes / "images").glob("*.png"):
        endless_png(path)
    assert "150 megapixels" in capped(*run).stderr


def test_a_workbook_with_a_far_cell_is_read(scenes, tmp_path):
    """A stray format in the last cell gives a sheet 17 billion cells."""
    book = Workbook()
    book.active.append(["0.png", "sky"])
    book.active["XFD1048576"].number_format = "0.00"
    book.save(tmp_path / "tags.xlsx")
    assert capped("import", scenes / "images", "--format", "tags", tmp_path / "tags.xlsx").returncode == 0
    assert len(open_project(scenes / "images").work(0).tags) == 1


def test_too_many_pictures_are_refused(scenes, monkeypatch):
    monkeypatch.setattr(folder, "MOST_PICTURES", 5)
    with pytest.raises(LabelerError, match="more than 5 pictures"):
        open_project(scenes / "images")
