"""Turns bytes into text, whichever of the common encodings they are in."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from elmbench.errors import InputError
from elmbench.reading.options import option
from elmbench.reading.sources import read_bytes

# With more to choose from, French in Windows-1252 is taken for Windows-1250.
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("utf-32", "utf-32-le", "utf-32-be", "cp1252"),
]
# Offered Windows-1251 for every file, chardet takes a third of those with a lone é or € for it.
_CYRILLIC_WORD = re.compile(rb"[\xc0-\xff](?<![A-Za-z].)[\xb3\xb8\xba\xbf-\xff]++(?![A-Za-z])")
_END_OF_FILE = "\x1a"  # DOS ended files with Ctrl-Z


def read_text(path: Path, limit: int = 2**28) -> str:
    """Give the text of a file that is no table of data."""
    return b"".join(utf8_blocks([read_bytes(path, limit)], str(path), None, [])).decode()


def utf8_blocks(
    blocks: Iterable[bytes], name: str, encoding: str | None, notes: list[str]
) -> Iterator[bytes]:
    """Give each block's text in UTF-8, with line feeds for line ends.

    The first block that is not ASCII settles the encoding, which is noted unless it is Unicode.
    """
    newlines, line = io.IncrementalNewlineDecoder(None, translate=True), 1
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    for block, following in pairwise(chain(blocks, [b""])):
        if not decoder and not (block.isascii() and b"\0" not in block):
            encoding = _encoding_of(block + following, notes)
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = decoder.decode(block, not following) if decoder else block.decode("ascii")
        except UnicodeError as error:
            line += block.count(b"\n", 0, getattr(error, "start", 0))
            raise _not_text(f"{name}:{line}", encoding) from None
        text = newlines.decode(text.removeprefix("\ufeff") if line == 1 else text, not following)
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            raise _not_text(f"{name}:{line}", encoding)
        content = (text if following else text.removesuffix(_END_OF_FILE)).encode(errors="replace")
        line += count_lines(content)
        yield content


def count_lines(content: bytes) -> int:
    """Count the line feeds, several times as quickly as `bytes.count` does."""
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")))


def _encoding_of(content: bytes, notes: list[str]) -> str:
    from chardet import detect

    content = content.removesuffix(_END_OF_FILE.encode())
    choices = _ENCODINGS + ["cp1251"] * bool(_CYRILLIC_WORD.search(content))
    found = detect(content, include_encodings=choices, max_bytes=len(content))["encoding"]
    encoding = codecs.lookup(found or "utf-8").name
    if not encoding.startswith("utf"):
        notes.append(f"not UTF-8, so read as {encoding}; {option('encoding')} names another")
    return encoding


def _not_text(where: str, encoding: str | None) -> InputError:
    return InputError(
        f"{where}: holds binary data, or text in another encoding than {encoding}; "
        f"name it with {option('encoding')}"
    )
