"""Reads the files in which MNIST, CIFAR-10 and YouTube-8M are published."""

import csv
import io
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from elmbench.arrays import Ints
from elmbench.datasets.dataset import Dataset
from elmbench.errors import InputError
from elmbench.reading.formats.tfrecord import read_examples
from elmbench.reading.limits import MAX_ARRAY_BYTES
from elmbench.reading.sources import plain_or_compressed, read_bytes, read_text

MNIST_FILES = (
    ("train-images-idx3-ubyte", "train-labels-idx1-ubyte"),
    ("t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"),
)
CIFAR_CLASSES = (
    "airplane",
    "automobile",
    "bird",
    "cat",
    "deer",
    "dog",
    "frog",
    "horse",
    "ship",
    "truck",
)
CIFAR_TRAINING_BATCHES = tuple(f"data_batch_{number}.bin" for number in range(1, 6))
CIFAR_TEST_BATCH = "test_batch.bin"

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_RECORD_BYTES = 1 + 3 * 32 * 32

VOCABULARY = "vocabulary.csv"
N_FEATURES = 1024


def read_idx(path: Path) -> Ints:
    """Read the array in an IDX file, plain or compressed."""
    content = read_bytes(path, MAX_ARRAY_BYTES)
    if len(content) < 4 or content[:2] != b"\0\0" or content[2] not in _TYPES or not content[3]:
        raise InputError(f"{path}: not an IDX file")
    dtype, start = np.dtype(_TYPES[content[2]]), 4 + 4 * content[3]
    shape = [int.from_bytes(content[at : at + 4]) for at in range(4, start, 4)]
    if (expected := start + math.prod(shape) * dtype.itemsize) != len(content):
        raise InputError(
            f"{path}: truncated or corrupt: its header promises {expected:,} bytes, "
            f"but it has {len(content):,}"
        )
    return np.frombuffer(content, dtype, offset=start).reshape(shape)


def read_mnist(folder: Path) -> list[tuple[Ints, Ints]]:
    """Read the training and then the test set, each as (sample, 28, 28) images and digits."""
    parts: list[tuple[Ints, Ints]] = []
    for names in MNIST_FILES:
        image_file, label_file = (plain_or_compressed(folder / name) for name in names)
        images, labels = read_idx(image_file), read_idx(label_file)
        if images.shape[1:] != (28, 28) or images.dtype != np.uint8:
            raise InputError(f"{image_file}: expected 28 x 28 byte images, found {images.shape}")
        if labels.shape != (len(images),) or not np.isin(labels, range(10)).all():
            raise InputError(f"{label_file}: expected a digit for each of {len(images):,} images")
        parts.append((images, labels.astype(np.intp)))
    return parts


def read_batch(path: Path) -> tuple[Ints, Ints]:
    """Read a CIFAR-10 batch of any length, as (sample, colour, 32, 32) images and labels."""
    content = read_bytes(path, MAX_ARRAY_BYTES)
    if not content or len(content) % _RECORD_BYTES:
        raise InputError(
            f"{path}: truncated or corrupt: {len(content):,} bytes is no whole number of "
            f"{_RECORD_BYTES:,}-byte records"
        )
    records = np.frombuffer(content, np.uint8).reshape(-1, _RECORD_BYTES)
    labels = records[:, 0].astype(np.intp)
    if labels.max() >= len(CIFAR_CLASSES):
        raise InputError(f"{path}: corrupt: record {labels.argmax() + 1} has label {labels.max()}")
    return records[:, 1:].reshape(-1, 3, 32, 32), labels


def read_cifar10(folder: Path) -> tuple[Ints, Ints]:
    """Read the images and labels of all the training batches, and of any test batch."""
    files = [
        plain_or_compressed(folder / name) for name in (*CIFAR_TRAINING_BATCHES, CIFAR_TEST_BATCH)
    ]
    images, labels = zip(*map(read_batch, files if files[-1].exists() else files[:-1]), strict=True)
    return np.concatenate(images), np.concatenate(labels)


def read_shards(shards: Sequence[Path], vocabulary: Path) -> Dataset:
    """Read the YouTube-8M videos whose entities all belong to one category, "(Unknown)" aside."""
    categories = read_vocabulary(vocabulary)
    rows, labels, total = [], [], 0
    for shard in shards:
        for example in read_examples(shard):
            total += 1
            features, entities = example.get("mean_rgb"), example.get("labels", [])
            if not isinstance(features, np.ndarray) or len(features) != N_FEATURES:
                raise InputError(f"{shard}: not video-level features (no mean_rgb of 1,024 values)")
            if unlisted := [entity for entity in entities if entity not in categories]:
                raise InputError(f"{shard}: label {unlisted[0]!r} is not in {vocabulary}")
            if len(found := {categories[int(entity)] for entity in entities} - {"(Unknown)"}) == 1:
                rows.append(features)
                labels.append(found.pop())
    if not rows:
        raise InputError(f"{vocabulary.parent}: no video belongs to exactly one category")
    classes, y = np.unique(labels, return_inverse=True)
    note = f"{len(rows):,} of {total:,} videos have exactly one category; the rest are left out"
    return Dataset.numeric(np.array(rows), y, classes.tolist(), (note,))


def read_vocabulary(path: Path) -> dict[int, str]:
    """Read the first category of each YouTube-8M entity, by the entity's index."""
    rows = csv.DictReader(io.StringIO(read_text(path)))
    try:
        return {int(row["Index"]): row["Vertical1"].strip() for row in rows}
    except (KeyError, ValueError, AttributeError, csv.Error):
        raise InputError(f"{path}:{rows.line_num}: expected an Index and a Vertical1") from None
