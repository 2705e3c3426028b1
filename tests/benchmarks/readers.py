"""Each export through the other tool's own reader, and each import from its own writer.

    PYTHON tests/benchmarks/readers.py datumaro|supervision|labelme LABELER

PYTHON has that tool, and LABELER is the path of the `labeler` command. It needs nothing else of this project.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

sys.path.append(str(Path(__file__).parents[2]))
from tests.scenes import NAMES, random_mask, read_mask, write_scenes

ROOT = write_scenes(Path(tempfile.mkdtemp()), 4)
TRUTH = {
    str(seed): random_mask(seed, (96, 128), (0, 1, 2, 3) + (255,) * (sys.argv[1] != "supervision")) for seed in range(4)
}


def labeler(command, project, *words):
    subprocess.run(
        [sys.argv[2], command, ROOT / "images", "--project", ROOT / project, *words],
        check=True,
        stdout=subprocess.DEVNULL,
    )


def exported(format):
    labeler("export", "ours", "--format", format, "--out", ROOT / format)
    return ROOT / format


def imported(format, path):
    labeler("import", f"from-{format}", "--format", format, path)
    labeler("export", f"from-{format}", "--format", "png", "--out", out := ROOT / f"back-{format}")
    table = np.array([NAMES.index(name) for name in (out / "classes.txt").read_text().split()] + [255] * 256)
    return {file.stem: table[read_mask(file)] for file in out.glob("*.png")}


def compare(what, found, expected=TRUTH):
    assert found.keys() == expected.keys(), what
    pairs = [(found[key] == label, expected[key] == label) for key in found for label in np.unique(expected[key])]
    print(f"{what}: lowest IoU of any class {min((a & b).sum() / (a | b).sum() for a, b in pairs):.4f}")


def datumaro():
    import datumaro as dm

    for format, path in (("voc", exported("voc")), ("cvat", exported("cvat") / "masks")):
        if format == "cvat":
            import zipfile

            zipfile.ZipFile(path.with_suffix(".zip")).extractall(path)
        dataset, found = dm.Dataset.import_from(str(path), "voc_segmentation"), {}
        names = [label.name for label in dataset.categories()[dm.AnnotationType.label]]
        for item in dataset:
            found[item.id] = np.zeros((96, 128), np.uint8)
            for mask in item.annotations:
                found[item.id][mask.image] = NAMES.index(names[mask.label]) if names[mask.label] in NAMES else 255
        compare(f"Datumaro reads {format}", found)
        dataset.export(str(ROOT / f"their-{format}"), "voc_segmentation", label_map="source", apply_colormap=True)
        compare(f"we read Datumaro's {format}", imported(format, ROOT / f"their-{format}"))


def supervision():
    import supervision as sv

    def masks_of(dataset):
        found = {}
        for path, _, detections in dataset:
            mask = found[Path(path).stem] = np.zeros((96, 128), np.uint8)
            for at in np.argsort(-detections.area):
                mask[detections.mask[at]] = NAMES.index(dataset.classes[detections.class_id[at]])
        return found

    def load(images, labels, described):
        return sv.DetectionDataset.from_yolo(str(images), str(labels), str(described), force_masks=True)

    folder, theirs = exported("yolo"), ROOT / "theirs"
    compare(
        "supervision reads yolo",
        masks_of(dataset := load(folder / "images/train", folder / "labels/train", folder / "data.yaml")),
    )
    dataset.as_yolo(
        str(theirs / "images"), str(theirs / "labels"), str(theirs / "data.yaml"), min_image_area_percentage=0.002
    )
    compare(
        "we read supervision's yolo",
        imported("yolo", theirs),
        masks_of(load(theirs / "images", theirs / "labels", theirs / "data.yaml")),
    )
    dataset.as_coco(None, str(theirs / "coco.json"))
    own = sv.DetectionDataset.from_coco(
        str(theirs / "images"), str(theirs / "coco.json"), force_masks=True, mask_rasterizer="pycocotools"
    )
    compare("we read supervision's coco", imported("coco", theirs / "coco.json"), masks_of(own))


def labelme():
    from labelme import utils
    from labelme._label_file import read_label_file, write_label_file

    values = {"__ignore__": 255, **{name: label for label, name in enumerate(NAMES)}}

    def masks_in(folder):
        return {
            file.stem: utils.shapes_to_label((96, 128), read_label_file(str(file)).shapes, values)[0]
            for file in folder.glob("*.json")
        }

    compare("labelme reads labelme", masks_in(exported("labelme")))
    kinds = {
        "polygon": [[5, 5], [90.5, 12], [40, 70]],
        "rectangle": [[60, 50], [120, 90]],
        "circle": [[30, 70], [42, 78]],
    }
    shapes = [
        {"label": name, "shape_type": kind, "points": points, "flags": {}}
        for name, (kind, points) in zip(NAMES[1:], kinds.items(), strict=True)
    ]
    write_label_file(
        filename=str(ROOT / "images/0.json"), shapes=shapes, image_path="0.png", image_height=96, image_width=128
    )
    compare("we read labelme's shapes", imported("labelme", ROOT / "images"), masks_in(ROOT / "images"))


for key, truth in TRUTH.items():
    Image.fromarray(truth).save(ROOT / f"masks/{key}.png")
(ROOT / "classes.txt").rename(ROOT / "masks/classes.txt")
labeler("import", "ours", "--format", "png", ROOT / "masks")
globals()[sys.argv[1]]()
