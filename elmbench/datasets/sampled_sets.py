"""Draws the samples of Ri et al. (2018) from MNIST, CIFAR-10 and YouTube-8M, and its toy set.

The features that a network extracts from the images are cached for all experiments."""

import os
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from elmbench import atomic
from elmbench.arrays import Ints
from elmbench.datasets.dataset import Benchmark, Dataset, Split
from elmbench.datasets.files import load
from elmbench.datasets.media import CIFAR_CLASSES, VOCABULARY, read_cifar10, read_mnist, read_shards
from elmbench.datasets.splits import apportion
from elmbench.errors import InputError
from elmbench.networks import FeatureNetwork
from elmbench.seeds import Seeds

SOURCE = "a seeded long-tailed sample of the public data, not the authors' sample"
SAMPLES_SHOWN = 10
DIGITS = tuple("0123456789")
TOY_SIZES = (500, 50)
TOY_CENTRES = np.array([[0.0, 0.0], [1.6, 1.6]])

# Sizes fall with rank as (1 - rank / last)^1.25. This bend gives about the 58 and 95 rows that
# the paper names for CIFAR-10's two smallest classes.
BEND = 1.25

FORMAT_VERSION = 1


@dataclass(frozen=True)
class _Design:
    parts: tuple[tuple[int, float], ...]  # rows and IR of RES_DATA, C_TRAIN and C_TEST
    ranking: tuple[int, ...]  # the classes, largest first
    network: str


# Tables 5 and 6, and then Table 8.
_DESIGNS = {
    "mnist": _Design(
        ((13470, 0.0848), (3329, 0.0872), (4991, 0.0872)), tuple(range(10)), "lenet-5"
    ),
    # The paper says only that truck is the smallest class and bird the next.
    "cifar10": _Design(
        ((12351, 0.0839), (3121, 0.0918), (4679, 0.0918)),
        (0, 1, 3, 4, 5, 6, 7, 8, 2, 9),
        "cifarnet",
    ),
}
_VIDEO_ROWS, _VIDEO_RATIO = (10534, 5267), 0.0018


def image_benchmark(
    name: str, folder: Path, seed: int, steps: int | None = None, full: bool = False
) -> Benchmark:
    """Sample the paper's three parts of MNIST or CIFAR-10.

    C_TRAIN and C_TEST come as pixels, with a network that will learn their features on RES_DATA.
    """
    design, classes = _DESIGNS[name], DIGITS if name == "mnist" else CIFAR_CLASSES
    if name == "mnist":
        images, y = map(np.concatenate, zip(*read_mnist(folder), strict=True))
        images = images[:, None]
    else:
        images, y = read_cifar10(folder)
    rank = np.argsort(design.ranking)
    sizes = [falling_sizes(rows, ratio, len(classes))[rank] for rows, ratio in design.parts]
    needed, available = np.sum(sizes, axis=0), np.bincount(y, minlength=len(classes))
    if (needed > available).any():
        k = int(np.argmax(needed - available))
        raise InputError(
            f"{folder}: the paper's sizes need {needed[k]:,} images of class {classes[k]}, "
            f"but it has {available[k]:,}"
        )
    res, train, test = disjoint_samples(y, sizes, Seeds((name, seed)).rng("sample"))
    rows = np.concatenate([train, test])
    shown = np.array([train[y[train] == k][:SAMPLES_SHOWN] for k in range(len(classes))])
    architecture = f"{design.network}-full" if full else design.network
    return Benchmark(
        name,
        SOURCE,
        Dataset.numeric(images[rows].reshape(len(rows), -1), y[rows], classes),
        (leading_split(len(train), len(rows)),),
        FeatureNetwork(architecture, images[res], y[res], steps, seed),
        tuple(sizes[0].tolist()),
        exhibit={"images": images[shown].transpose(0, 1, 3, 4, 2)},
    )


def read_youtube8m(folder: Path) -> Dataset:
    """Read the folder's prepared .npz if it has one, and otherwise its TFRecord shards."""
    if prepared := sorted(folder.glob("*.npz")):
        return load(prepared[0]).data
    return read_shards(sorted(folder.glob("*.tfrecord")), folder / VOCABULARY)


def video_benchmark(folder: Path, seed: int) -> Benchmark:
    """Sample YouTube-8M in its categories' proportions, as far as the paper's imbalance allows."""
    data = read_youtube8m(folder)
    if len(data.y) < sum(_VIDEO_ROWS):
        raise InputError(
            f"{folder}: has {len(data.y):,} videos of a single category, but the paper's sizes "
            f"need {sum(_VIDEO_ROWS):,}; run: elmbench data fetch youtube8m"
        )
    sizes = natural_sizes(np.array(data.counts()), sum(_VIDEO_ROWS), _VIDEO_RATIO)
    in_train: Ints = apportion(_VIDEO_ROWS[0], sizes.astype(float), lowest=np.minimum(sizes, 1))
    rng = Seeds(("youtube8m", seed)).rng("sample")
    rows = np.concatenate(disjoint_samples(data.y, [in_train, sizes - in_train], rng))
    return Benchmark(
        "youtube8m", SOURCE, data.take(rows), (leading_split(_VIDEO_ROWS[0], len(rows)),)
    )


def toy_benchmark(seed: int) -> Benchmark:
    """Draw two overlapping Gaussian clouds in the ratio 10:1, once to train and once to test."""
    y = np.tile(np.repeat([0, 1], TOY_SIZES), 2)
    X = TOY_CENTRES[y] + Seeds(("toy", seed)).rng().normal(size=(len(y), 2))
    train, test = np.split(np.arange(len(y)), 2)
    data = Dataset.numeric(X, y, ("majority", "minority"))
    exhibit = {"points": X[test], "labels": y[test]}
    return Benchmark("toy", "generated", data, (Split(train, test),), exhibit=exhibit)


def leading_split(n_train: int, n_rows: int) -> Split:
    """Make a split that trains on the first `n_train` rows and tests on the rest."""
    return Split(np.arange(n_train), np.arange(n_train, n_rows))


def falling_sizes(total: int, ratio: float, n_classes: int) -> Ints:
    """Give falling class sizes that sum to `total`, the last over the first near `ratio`."""
    fall = np.linspace(1, 0, n_classes) ** BEND
    ideal = total / (ratio + (1 - ratio) * fall).sum()
    near = np.arange(round(0.97 * ideal), round(1.03 * ideal) + 1)
    largest = int(near[np.argmin(np.abs(np.rint(near * ratio) / near - ratio))])
    smallest = max(1, round(largest * ratio))
    above = total - largest - smallest * (n_classes - 1)
    middle = smallest + apportion(above, fall[1:-1], lowest=np.zeros(n_classes - 2, dtype=int))
    return np.array([largest, *middle, smallest])


def natural_sizes(available: Ints, total: int, ratio: float) -> Ints:
    """Give class sizes in the data's proportions, capped and floored toward `ratio`."""
    from scipy.optimize import brentq  # here, since it is slow to load

    caps = np.arange(1, available.max() + 1)
    least_cap = caps[np.searchsorted(np.minimum(available, caps[:, None]).sum(axis=1), total)]
    cap = max(least_cap, min(available.max() * total // available.sum(), available.min() // ratio))
    floor = max(1, round(cap * ratio))

    def sizes(share: float) -> Ints:
        return np.asarray(np.minimum(available, np.clip(share * available, floor, cap)))

    share = brentq(lambda share: sizes(share).sum() - total, 0, 1)
    return apportion(total, sizes(share).astype(float), lowest=np.floor(sizes(share)).astype(int))


def disjoint_samples(y: Ints, parts: Sequence[Ints], rng: np.random.Generator) -> list[Ints]:
    """Draw, for each part, shuffled indices of `part[k]` rows of each class k, none twice."""
    ends = np.cumsum(parts, axis=0)
    by_class = [
        np.split(rng.permutation(np.flatnonzero(y == k)), ends[:, k]) for k in range(ends.shape[1])
    ]
    return [rng.permutation(np.concatenate([c[p] for c in by_class])) for p in range(len(parts))]


def cache_file(benchmark: Benchmark) -> Path:
    """Give the path of the benchmark's cached features.

    It is named by the checksum, which covers the pixels, the splits and the network.
    """
    folder = Path(os.environ.get("ELMBENCH_CACHE") or user_cache_path("elmbench"))
    return folder / f"features-v{FORMAT_VERSION}-{benchmark.checksum[:32]}.npz"


def with_features(benchmark: Benchmark, fresh: bool, say: Callable[[str], None]) -> Benchmark:
    """Replace the inputs by the extractor's features, if the benchmark has an extractor.

    Cached features are used unless `fresh`.
    """
    if benchmark.extractor is None:
        return benchmark
    path = cache_file(benchmark)
    try:
        if fresh:
            raise FileNotFoundError
        with path.open("rb") as file, np.load(file, allow_pickle=False) as cached:
            X, head = cached["features"], cached["head"]
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        X, head = benchmark.extractor(benchmark.data.X)
        try:
            with atomic.replacing(path) as partial:
                np.savez(partial, features=X, head=head)
        except OSError as error:
            say(f"Note: cannot cache the features in {path.parent}: {error.strerror}")
    data = Dataset.numeric(X, benchmark.data.y, benchmark.data.classes)
    return replace(benchmark, data=data, extractor=None, head=head)
