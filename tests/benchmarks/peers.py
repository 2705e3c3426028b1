"""The other tools' side of each benchmark. It runs in their own environment, and prints its figures as JSON."""

import csv
import json
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image


def sam(*paths):
    """Each click on a missed object prompts a new instance, or corrects the one that it touches. The best of SAM's
    three answers to a first click is chosen by its own score."""
    import cv2
    import torch
    from transformers import SamModel

    from tests.benchmarks.annotator import correct

    model, counts, start = SamModel.from_pretrained("facebook/sam-vit-base").eval(), [], time.perf_counter()
    torch.set_grad_enabled(False)

    def clicks_for(path):
        image, truth = (
            np.asarray(Image.open(path).convert("RGB")),
            np.asarray(Image.open(path.parent.parent / "masks" / f"{path.stem}.png")),
        )
        scale = 1024 / max(truth.shape)
        large = (cv2.resize(image, None, fx=scale, fy=scale) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        padded = np.pad(large, ((0, 1024 - large.shape[0]), (0, 1024 - large.shape[1]), (0, 0)))
        embedding, instances = model.get_image_embeddings(torch.tensor(padded).permute(2, 0, 1)[None].float()), []

        def prompt(instance, point, positive):
            instance["points"].append([*np.multiply(point, scale), positive])
            given = torch.tensor(instance["points"]).float()[None, None]
            answer = model(
                image_embeddings=embedding,
                input_points=given[..., :2],
                input_labels=given[..., 2].long(),
                input_masks=instance.get("logits"),
                multimask_output="logits" not in instance,
            )
            instance["logits"] = (logits := answer.pred_masks[0, 0, answer.iou_scores.argmax()])[None, None]
            instance["mask"] = (
                cv2.resize(
                    cv2.resize(logits.numpy(), (1024, 1024))[: large.shape[0], : large.shape[1]], truth.shape[::-1]
                )
                > 0
            )

        def click(label, point):
            covering = [one for one in instances if one["mask"][point[::-1]] and one["label"] != label]
            if covering:
                prompt(covering[-1], point, 0)
            else:
                parts = cv2.connectedComponents((truth == label).astype(np.uint8))[1]
                thing = parts == parts[point[::-1]]
                if not (
                    same := [
                        one
                        for one in instances
                        if one["label"] == label and (one["mask"] & thing).sum() > one["mask"].sum() / 2
                    ]
                ):
                    instances.append({"label": label, "points": []})
                prompt((same or instances)[-1], point, 1)
            mask = np.zeros_like(truth)
            for one in instances:
                mask[one["mask"]] = one["label"]
            return mask

        return correct(truth, np.zeros_like(truth), click)

    counts = [clicks_for(Path(path)) for path in paths]
    return {"clicks": counts, "seconds": time.perf_counter() - start}


def plain_script(folder):
    """DINOv2-S features at our own size, then pydensecrf over each picture's tags."""
    import torch
    from pydensecrf import densecrf
    from transformers import AutoModel

    model, random = AutoModel.from_pretrained("facebook/dinov2-small").eval(), np.random.default_rng(0)
    with Path(folder, "tags.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        image, count = Image.open(Path(folder, "images", row["image"])).convert("RGB"), len(row["tags"].split(";"))
        size = [14 * round((390 * ratio) ** 0.5) for ratio in (image.width / image.height, image.height / image.width)]
        with torch.inference_mode():
            tokens = model(
                torch.tensor(np.array(image.resize(size))).permute(2, 0, 1)[None] / 64 - 2
            ).last_hidden_state[0, 1:]
        scores = (
            (tokens.numpy() @ random.normal(0, 0.03, (384, count)))
            .astype(np.float32)
            .T.reshape(count, size[1] // 14, -1)
        )
        crf = densecrf.DenseCRF2D(*image.size, count)
        crf.setUnaryEnergy(np.stack([np.ravel(Image.fromarray(plane.copy()).resize(image.size)) for plane in scores]))
        crf.addPairwiseGaussian(3, 3)
        crf.addPairwiseBilateral(80, 13, np.array(image), 10)
        np.array(crf.inference(5)).argmax(0)
    return len(rows)


def labelme_window(path):
    """The same figures as `launched.py` gives, for labelme 7."""
    import os
    from itertools import pairwise

    from labelme import __main__, _app

    def shown(window, show=_app.MainWindow.show):
        def script():
            while path and window._image.isNull():
                yield
            window.repaint()
            usable = time.time()
            while time.time() < usable + 5:
                yield
            start = time.time()
            if path:
                window._load_file(image_or_label_path=last)
                window.repaint()
            yield
            stall = max(later - earlier for earlier, later in pairwise(ticks))
            print(json.dumps([usable, time.time() - start, stall]), flush=True)
            os._exit(0)

        show(window)
        timer, steps, ticks = _app.QtCore.QTimer(window), script(), [time.time()]
        timer.timeout.connect(lambda: (ticks.append(time.time()), next(steps)))
        timer.start(1)

    last = path and str(max(Path(path).glob("*.jpg")))
    _app.MainWindow.show, sys.argv = shown, ["labelme", *[path] * bool(path)]
    __main__.main()


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
