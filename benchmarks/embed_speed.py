"""Photos a second of `embed` beside a plain loop over OpenCV's FaceDetectorYN and FaceRecognizerSF.

    python benchmarks/embed_speed.py PHOTOS [--models DIR] [--repeats 3] [--limit N]

Both use the same model files, may use every core, and are timed from loading the models to the last
vector. `embed` runs with its default options, so it also measures skin tone, keeps its journal and
writes its files. The target is 1.5 times OpenCV's rate.
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

import evenface
from evenface.photos.catalogue import SFACE, YUNET, find_weights, models_folder
from evenface.photos.layouts import list_folder
from evenface.photos.yunet import CONFIDENCE


def opencv_loop(photos, yunet, sface):
    detector = cv2.FaceDetectorYN.create(str(yunet), "", (320, 320), CONFIDENCE)
    recogniser = cv2.FaceRecognizerSF.create(str(sface), "")
    vectors = np.full((len(photos), 128), np.nan)
    for row, photo in enumerate(photos):
        image = cv2.imread(str(photo))
        detector.setInputSize(image.shape[1::-1])
        faces = detector.detect(image)[1]
        if faces is not None:  # the same face as `embed` takes, so that the vectors can be compared
            offsets = faces[:, :2] + faces[:, 2:4] / 2 - np.array(image.shape[1::-1]) / 2
            face = faces[
                np.argmax(
                    faces[:, 2] * faces[:, 3] / (1 + ((4 * offsets / max(image.shape)) ** 2).sum(axis=1))
                )
            ]
            vectors[row] = recogniser.feature(recogniser.alignCrop(image, face))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def embed(photos, models):
    with tempfile.TemporaryDirectory() as out:
        return evenface.embed(photos, out=out, models=models).vectors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--limit", type=int)
    args = parser.parse_args()
    photos = list_folder(args.photos, "people").photos[: args.limit]
    files = [find_weights(model, models_folder(args.models)) for model in (YUNET, SFACE)]
    runners = {
        "evenface": lambda photos: embed(photos, args.models),
        "OpenCV": lambda photos: opencv_loop(photos, *(file.path for file in files)),
    }
    walls, cpus, vectors = {name: [] for name in runners}, {name: [] for name in runners}, {}
    for run in runners.values():
        run(photos[:2])  # imports and disk caches
    for _ in range(args.repeats):
        for name, run in runners.items():
            wall, cpu = time.perf_counter(), time.process_time()
            vectors[name] = run(photos)
            walls[name].append(time.perf_counter() - wall)
            cpus[name].append(time.process_time() - cpu)

    kind = "the published models" if all(file.pinned for file in files) else "models other than the published"
    print(f"{len(photos)} photos, {os.cpu_count()} cores, OpenCV {cv2.__version__}, {kind}")
    rates = {name: len(photos) / statistics.median(walls[name]) for name in runners}
    for name, rate in rates.items():
        cpu = 1000 * statistics.median(cpus[name]) / len(photos)
        print(
            f"{name:9} {rate:6.1f} photos a second, {cpu:5.1f} ms of CPU a photo (medians of {args.repeats})"
        )
    print(f"ratio     {rates['evenface'] / rates['OpenCV']:6.2f} (target 1.5)")
    cosines = (vectors["evenface"] * vectors["OpenCV"]).sum(axis=1)
    print(f"cosine between the two: least {np.nanmin(cosines):.4f}, median {np.nanmedian(cosines):.4f}")


if __name__ == "__main__":
    main()
