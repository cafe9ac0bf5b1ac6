"""Reads TFRecord files without TensorFlow."""

from collections.abc import Iterator
from pathlib import Path

import google_crc32c
import numpy as np

from elmbench.arrays import Floats
from elmbench.errors import InputError
from elmbench.reading.limits import MAX_ARRAY_BYTES
from elmbench.reading.sources import read_bytes

Example = dict[str, list[bytes] | Floats | list[int]]

_VARINT, _LENGTH_DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_BYTES_LIST, _FLOAT_LIST = 1, 2


def read_examples(path: Path) -> Iterator[Example]:
    """Yield each record's features by name. Both checksums of every record are verified."""
    content, at, number = read_bytes(path, MAX_ARRAY_BYTES), 0, 0
    while at < len(content):
        number += 1
        try:
            length = int.from_bytes(_checked(content, at, 8), "little")
            example = _example(_checked(content, at + 12, length))
        except (ValueError, IndexError) as error:
            cause = error if isinstance(error, ValueError) else "not an Example"
            raise InputError(f"{path}: record {number} is damaged: {cause}") from None
        yield example
        at += 16 + length


def masked_crc(data: bytes) -> bytes:
    """Compute the four bytes of checksum that follow `data` in a record."""
    crc: int = google_crc32c.value(data)
    return (((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF).to_bytes(4, "little")


def _checked(content: bytes, at: int, length: int) -> bytes:
    if at + length + 4 > len(content):
        raise ValueError("the file is truncated")
    data = content[at : at + length]
    if masked_crc(data) != content[at + length : at + length + 4]:
        raise ValueError("its checksum is wrong")
    return data


def _example(message: bytes) -> Example:
    example: Example = {}
    for _, features in _fields(message):
        for _, entry in _fields(features):
            pair = dict(_fields(entry))
            for kind, values in _fields(pair.get(2, b"")):
                name, parts = pair.get(1, b"").decode(), [part for _, part in _fields(values)]
                if kind == _BYTES_LIST:
                    example[name] = parts
                elif kind == _FLOAT_LIST:  # joined, packed and unpacked lists are the same bytes
                    example[name] = np.frombuffer(b"".join(parts), "<f4")
                else:
                    example[name] = list(_varints(b"".join(parts)))
    return example


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield a protocol buffer's field numbers and undecoded values."""
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        if tag & 7 == _LENGTH_DELIMITED:
            size, at = _varint(message, at)
        elif tag & 7 == _VARINT:
            size = _varint(message, at)[1] - at
        else:
            size = _FIXED_SIZES.get(tag & 7, len(message))
        if at + size > len(message):
            raise ValueError("not an Example")
        yield tag >> 3, message[at : at + size]
        at += size


def _varints(data: bytes) -> Iterator[int]:
    at = 0
    while at < len(data):
        value, at = _varint(data, at)
        yield value


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for offset in range(10):
        value |= (data[at + offset] & 0x7F) << (7 * offset)
        if data[at + offset] < 0x80:
            return value, at + offset + 1
    raise ValueError("not an Example")
