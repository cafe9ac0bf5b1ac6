import gzip
import lzma
import struct

import numpy as np
import pytest
from scipy.io import savemat
from support import example_record, write

from elmbench.datasets.catalogue import Catalogue
from elmbench.datasets.files import load
from elmbench.datasets.media import read_batch, read_idx, read_mnist
from elmbench.datasets.sampled_sets import disjoint_samples, falling_sizes, natural_sizes
from elmbench.errors import InputError, MissingInputError
from elmbench.reading.formats.tfrecord import read_examples

IDX = struct.pack(">HBBII", 0, 0x0B, 2, 2, 3) + struct.pack(">6h", 1, -2, 3, 4, 5, 300)
BATCH = bytes([7]) + bytes([1] * 1024 + [2] * 1024 + [3] * 1024)


def test_idx_and_cifar_plain_or_compressed(tmp_path):
    for pack in (bytes, gzip.compress, lzma.compress):
        assert read_idx(write(tmp_path / "a", pack(IDX))).tolist() == [[1, -2, 3], [4, 5, 300]]
        images, labels = read_batch(write(tmp_path / "b", pack(3 * BATCH)))
        assert (labels.tolist(), images[2, :, 31, 0].tolist()) == ([7, 7, 7], [1, 2, 3])


RECORD = example_record([3, 300], [0.5] * 1024)


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (read_idx, IDX[:-1], "promises 24 bytes, but it has 23"),
        (read_idx, b"<html>", "not an IDX file"),
        (read_idx, gzip.compress(IDX, mtime=0)[:-5], "truncated or corrupt"),
        (read_batch, BATCH + BATCH[:100], "no whole number"),
        (read_batch, BATCH + b"\x63" + BATCH[1:], "record 2 has label 99"),
        (read_batch, lzma.compress(BATCH)[:-20], "truncated or corrupt"),
        (read_examples, RECORD + RECORD[:-1], "record 2 is damaged: the file is truncated"),
        (read_examples, RECORD[:99] + b"\x01" + RECORD[100:], "record 1 is damaged: its checksum"),
        (
            lambda file: load(file.rename(file.with_suffix(".npz"))),
            b"PK\x03\x04 cut short",
            "cannot be read as arrays",
        ),
    ],
    ids=range(9),
)
def test_damage_is_named(tmp_path, reader, content, message):
    with pytest.raises(InputError, match=message):
        list(reader(write(tmp_path / "file.npz", content)))


def test_only_videos_of_one_category_are_kept(tmp_path):
    write(tmp_path / "vocabulary.csv", "Index,Vertical1\n0,Games\n1,Games\n2,(Unknown)\n300,News\n")
    videos = [[0, 1], [0, 300], [2], [2, 300]]
    shard = b"".join(example_record(labels, [n] * 1024) for n, labels in enumerate(videos))
    data = load(write(tmp_path / "a.tfrecord", shard)).data
    assert (data.X[:, 0].tolist(), [data.classes[k] for k in data.y]) == ([0, 3], ["Games", "News"])
    assert "2 of 4 videos" in data.notes[0]


def test_own_feature_files(tmp_path):
    X, y = np.arange(12.0).reshape(4, 3), np.array([2, 10, 2, 10])
    np.savez(tmp_path / "a.npz", X=X, y=y)
    savemat(tmp_path / "a.mat", {"fea": X.T, "gnd": y[:, None].astype(float)})
    for name in ("a.npz", "a.mat"):
        data = load(tmp_path / name).data
        assert (data.X.tolist(), data.classes, data.y.tolist()) == (
            X.tolist(),
            ("2", "10"),
            [0, 1, 0, 1],
        )
    faults = {
        "no array of labels": {"X": X, "z": y},
        "5 labels for a matrix": {"X": X, "y": np.arange(5)},
        "looks continuous": {"X": X, "y": y / 3},
        "row 2 of X has an infinite": {"X": np.where(X == 4, np.inf, X), "y": y},
        "cannot be read": {"X": X, "y": y.astype(object)},  # which would need pickle
    }
    for message, arrays in faults.items():
        np.savez(tmp_path / "bad.npz", **arrays)
        with pytest.raises(InputError, match=message):
            load(tmp_path / "bad.npz")


@pytest.mark.parametrize(("total", "ratio"), [(13470, 0.0848), (3121, 0.0918), (4991, 0.0872)])
def test_falling_sizes(total, ratio):
    sizes = falling_sizes(total, ratio, 10)
    assert (sizes.sum(), round(sizes[-1] / sizes[0], 4)) == (total, ratio)
    assert (np.diff(sizes) < 0).all()


def test_natural_sizes_reach_the_ratio_if_the_data_allows():
    scarce, plenty = np.array([900, 300, 100, 2]), np.array([90_000, 30_000, 10_000, 200])
    assert natural_sizes(scarce, 1000, 0.01).tolist() == [598, 300, 100, 2]
    sizes = natural_sizes(plenty, 1000, 0.01)
    assert (sizes.sum(), round(sizes.min() / sizes.max(), 2)) == (1000, 0.01)


def test_samples_are_disjoint_and_of_the_sizes_asked():
    y, sizes = np.arange(100) % 2, [np.array([10, 5]), np.array([20, 1])]
    parts = disjoint_samples(y, sizes, np.random.default_rng(0))
    assert [np.bincount(y[part]).tolist() for part in parts] == [[10, 5], [20, 1]]
    assert len(set(np.concatenate(parts))) == 36


@pytest.mark.parametrize("name", ["mnist", "cifar10", "youtube8m"])
def test_missing_data_names_the_command(tmp_path, name):
    with pytest.raises(MissingInputError, match=f"elmbench data fetch {name}"):
        Catalogue(tmp_path, False).sampled(name)


def test_real_mnist_and_its_sample(real_data):
    (_, train), (_, test) = read_mnist(real_data("mnist"))
    assert (np.bincount(train)[[0, 9]].tolist(), test[:4].tolist()) == ([5923, 5949], [7, 2, 1, 0])
    catalogue = Catalogue(real_data("mnist").parent, False)
    first, again, other = (catalogue.sampled("mnist", seed) for seed in (0, 0, 1))
    assert first.checksum == again.checksum != other.checksum
    (split,) = first.splits
    parts = (
        first.extractor.images.reshape(-1, 784),
        first.data.X[split.train],
        first.data.X[split.test],
    )
    assert [len(part) for part in parts] == [13470, 3329, 4991]
    assert len({row.tobytes() for part in parts for row in part}) == 13470 + 3329 + 4991


def test_real_cifar_batch(real_data):
    images, labels = read_batch(real_data("cifar10") / "data_batch_1.bin.xz")
    assert labels[:10].tolist() == [6, 9, 9, 4, 1, 1, 2, 7, 8, 3]
    assert images[0, :, 0, 0].tolist() == [59, 62, 63]


def test_real_shard_agrees_with_the_prepared_file(real_data):
    folder = real_data("youtube8m")
    shard, prepared = (
        load(folder / "validate0000.tfrecord").data,
        load(folder / "validate_single_vertical.npz").data,
    )
    assert len(shard.y) == 186
    np.testing.assert_allclose(shard.X, prepared.X[:186], atol=1e-3)
    assert [shard.classes[k] for k in shard.y] == [prepared.classes[k] for k in prepared.y[:186]]


def test_real_faces(real_data):
    data = load(real_data("faces") / "ORL.mat").data
    assert (data.X.shape, set(data.counts()), len(data.classes)) == ((400, 1024), {10}, 40)
