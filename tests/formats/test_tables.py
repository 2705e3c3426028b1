import csv
import io

import pytest
from openpyxl import Workbook
from PIL import Image

from labeler_gui.errors import LabelerError
from labeler_gui.formats import keywords
from labeler_gui.formats.folder import Finder
from labeler_gui.formats.tables import Point, read_points, read_tags, tags_bytes
from labeler_gui.formats.text import read_classes

FINDER = Finder({0: "a.jpg", 1: "sub/b é.jpg"})
EXPECTED = {0: ["cow", "green grass"], 1: ["café"]}
CLEAN = "image,tags\na.jpg,cow;green grass\nsub/b é.jpg,café\n"
XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:subject><rdf:Bag><rdf:li>{}</rdf:li></rdf:Bag>'
    "</dc:subject></rdf:Description></rdf:RDF></x:xmpmeta>"
)


def tags_in(path):
    found = {}
    for name, tags in read_tags(path, FINDER):
        found.setdefault(min(FINDER.find(name)), []).extend(tags)
    return found


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("windows-1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.partition("\n")[2].encode(),
        f"My pictures, 2024\n\n{CLEAN}\n,\n".encode(),
        'Image;Tags\nA.JPG;"cow, green  grass"\nC:\\photos\\sub\\b e\u0301.jpg;cafe\u0301\n'.encode(),
        "a.jpg;cow;green grass\nb é;café\n".encode(),
        "label,file\ncow,a.jpg\ngreen grass,a.jpg\ncafé,b é.jpg\n".encode(),
        "image,cow,green grass,café\na.jpg,1,1,0\nsub/b é.jpg,0,,TRUE\n".encode(),
        "image,cow,green grass,café,Remarks\na.jpg,1E+00,1.0,0,ok\nsub/b é.jpg,0,-1,1,\n".encode(),
        ",image,tags\n0,a.jpg,\"['cow', 'green grass']\"\n1,sub/b é.jpg,['café']\n".encode(),
        '{"a.jpg": ["cow", "green grass"], "sub/b é.jpg": "café"}'.encode(),
    ],
)
def test_tags_as_people_save_them(tmp_path, content):
    (path := tmp_path / "tags.csv").write_bytes(content)
    assert tags_in(path) == EXPECTED


def test_a_workbook(tmp_path):
    book = Workbook()
    for line in CLEAN.splitlines():
        book.active.append(line.split(","))
    book.save(tmp_path / "tags.xlsx")
    assert tags_in(tmp_path / "tags.xlsx") == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("image,tags\nz.jpg,cow", "No row"),
        ("image,first,second\na.jpg,cow,Ann", "which column"),
        ("image,cow,grass\na.jpg,1,2", "holds '2'"),
        ('image,tags\na.jpg,"cow\nsub/b é.jpg,grass\n', "never closed"),
    ],
)
def test_an_ambiguous_table_names_the_cause(tmp_path, content, cause):
    (path := tmp_path / "tags.csv").write_text(content, "utf-8")
    with pytest.raises(LabelerError, match=cause):
        tags_in(path)


def test_written_names_stay_text_and_come_back(tmp_path):
    names = ["=1+1", "@home", "-x", "<b>"]
    (path := tmp_path / "tags.csv").write_bytes(tags_bytes([("a.jpg", names)]))
    cells = [
        cell
        for mark in ",;"
        for row in csv.reader(io.StringIO(path.read_text("utf-8-sig")), delimiter=mark)
        for cell in row
    ]
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    assert tags_in(path) == {0: names}


@pytest.mark.parametrize("content", ["a.jpg,3,4,cow", "Class;Y;X;Image\ncow;4,0;3;a.jpg"])
def test_points(tmp_path, content):
    (path := tmp_path / "points.csv").write_text(content)
    assert read_points(path, FINDER) == [Point("a.jpg", 3, 4, "cow")]


@pytest.mark.parametrize("x", ["1.200", '"1,200"', "-3", "inf"])
def test_a_doubtful_coordinate_is_refused(tmp_path, x):
    (path := tmp_path / "points.csv").write_text(f"a.jpg,{x},4,cow")
    with pytest.raises(LabelerError, match=x.strip('"')):
        read_points(path, FINDER)


def test_a_list_of_classes(tmp_path):
    (path := tmp_path / "classes.txt").write_bytes("\ufeffsky\r\n\r\n big  cow \r\n".encode())
    assert read_classes(path) == {0: "sky", 1: "big cow"}
    path.write_text("sky\nSky")
    with pytest.raises(LabelerError, match="twice"):
        read_classes(path)


def test_tags_that_come_with_a_picture(tmp_path):
    (exif := Image.Exif())[0x9C9E] = "windows;牛".encode("utf-16-le")
    record = b"\x1c\x02\x19\x00\x04iptc"
    block = b"Photoshop 3.0\x008BIM\x04\x04\x00\x00" + len(record).to_bytes(4) + record + b"\0"
    extra = b"\xff\xed" + (len(block) + 2).to_bytes(2) + block
    Image.new("RGB", (8, 8)).save(path := tmp_path / "a.jpg", exif=exif, xmp=XMP.format("inside").encode(), extra=extra)
    (tmp_path / "a.xmp").write_text(XMP.format("beside"))
    (tmp_path / "a.txt").write_text("cow, grass\nsky\n")
    assert keywords.from_keywords(path, "a.jpg") == ["inside", "beside", "iptc", "windows", "牛"]
    assert keywords.from_text_file(path, "a.jpg") == ["cow", "grass", "sky"]
    assert keywords.from_folders(path, "farm/cow/a.jpg") == ["farm", "cow"]
