"""Makes a data set of YouTube-8M's video-level features."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from elmbench.datasets.dataset import Dataset
from elmbench.errors import InputError
from elmbench.reading.formats.text import read_text
from elmbench.reading.formats.tfrecord import read_examples

VOCABULARY = "vocabulary.csv"
N_FEATURES = 1024


def read_shards(shards: Sequence[Path], vocabulary: Path) -> Dataset:
    """The videos whose entities all belong to one category, "(Unknown)" aside."""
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
            if len(own := {categories[int(entity)] for entity in entities} - {"(Unknown)"}) == 1:
                rows.append(features)
                labels.append(own.pop())
    if not rows:
        raise InputError(f"{vocabulary.parent}: no video belongs to exactly one category")
    classes, y = np.unique(labels, return_inverse=True)
    note = f"{len(rows):,} of {total:,} videos have exactly one category; the rest are left out"
    return Dataset.numeric(np.array(rows), y, classes.tolist(), (note,))


def read_vocabulary(path: Path) -> dict[int, str]:
    """Each entity's first category."""
    rows = csv.DictReader(io.StringIO(read_text(path)))
    try:
        return {int(row["Index"]): row["Vertical1"].strip() for row in rows}
    except (KeyError, ValueError, AttributeError, csv.Error):
        raise InputError(f"{path}:{rows.line_num}: expected an Index and a Vertical1") from None
