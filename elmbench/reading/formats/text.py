"""Bytes and text from files as people save them: compressed or not, in any common encoding."""

import codecs
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import IO

from charset_normalizer import CharsetMatch, from_bytes
from xopen import xopen

from elmbench.errors import InputError, describe
from elmbench.reading.options import option

MAX_TEXT_BYTES = 256 * 2**20
MAX_BINARY_BYTES = 4 * 2**30
BLOCK_BYTES = 2**22

COMPRESSED_SUFFIXES = (".gz", ".xz", ".bz2", ".zst")
# With more to choose from, French in Windows-1252 is taken for Windows-1250. Without
# ascii, the library does not stop at tidy UTF-8, and one odd sign makes it Windows-1252.
_ENCODINGS = [
    *("ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be"),
    *("utf_32", "utf_32_le", "utf_32_be", "cp1252"),
]
# Accented labels in every row reach 1.1, and Cyrillic ones misread as Windows-1252 about 2.
_MOST_CHAOS = 1.5
_END_OF_FILE = "\x1a"  # DOS ended files with Ctrl-Z


def read_bytes(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    """The file's content, unpacked if it is compressed."""
    return joined(read_blocks(path), str(path), limit)


def read_blocks(path: Path) -> Iterator[bytes]:
    """As `read_bytes`, a block at a time."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    try:
        # By its descriptor, so that the content decides: browsers unpack a .gz and keep its name.
        with file, open(file.fileno(), "rb", closefd=False) as unnamed:
            yield from blocks_of(xopen(unnamed, "rb", threads=0))
    except MemoryError:
        raise
    except Exception as error:  # each decompressor has errors of its own
        cause = f"the compressed data is truncated or corrupt ({describe(error)})"
        raise InputError(f"{path}: {cause}") from None


def plain_or_compressed(path: Path) -> Path:
    """`path`, or failing that its compressed form."""
    forms = (path.with_name(path.name + suffix) for suffix in ("", *COMPRESSED_SUFFIXES))
    return next((form for form in forms if form.exists()), path)


def blocks_of(stream: IO[bytes]) -> Iterator[bytes]:
    """It is closed at their end."""
    with stream:
        while block := stream.read(BLOCK_BYTES):
            yield block


def joined(blocks: Iterable[bytes], name: str, limit: int = MAX_TEXT_BYTES) -> bytes:
    """All of them, unless that is more than `limit` bytes."""
    content = io.BytesIO()
    for block in blocks:
        content.write(block)
        if content.tell() > limit:
            raise InputError(f"{name}: larger than the limit of {limit / 2**20:g} MB, unpacked")
    return content.getvalue()


def decode(content: bytes, name: str, encoding: str | None = None) -> tuple[str, tuple[str, ...]]:
    """The text, and a note if its encoding had to be assumed."""
    text, notes = None, list[str]()
    if encoding:
        with suppress(UnicodeError):
            text = content.decode(encoding).removeprefix("\ufeff")
    elif match := _best_encoding(content, notes):
        text = str(match)
    if text is None or "\0" in text:
        raise _not_text(name, encoding)
    return text.removesuffix(_END_OF_FILE), tuple(notes)


def decode_blocks(
    blocks: Iterable[bytes], name: str, encoding: str | None, notes: list[str]
) -> Iterator[str]:
    """As `decode`, with line feeds for line ends. The first block that is not ASCII decides."""
    newlines, line = io.IncrementalNewlineDecoder(None, translate=True), 1
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    for block, following in pairwise(chain(blocks, [b""])):
        if not decoder and not (block.isascii() and b"\0" not in block):
            match = _best_encoding(_whole_lines(block + following), notes)
            encoding = match.encoding if match else "utf_8"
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
        line += text.count("\n")
        yield text if following else text.removesuffix(_END_OF_FILE)


def _whole_lines(content: bytes) -> bytes:
    """So that it does not end within a character, which in UTF-16 or 32 has several bytes."""
    end = max(content.rfind(b"\n"), content.rfind(b"\r")) + 1 or len(content)
    width = 4 if b"\0\0\0" in content else 2 if b"\0" in content else 1
    return content[: end + -end % width]


def _best_encoding(content: bytes, notes: list[str]) -> CharsetMatch | None:
    match = from_bytes(content, cp_isolation=_ENCODINGS, threshold=_MOST_CHAOS).best()
    if match and match.encoding not in ("ascii", "utf_8") and not match.bom:
        notes.append(f"not UTF-8, so read as {match.encoding}; {option('encoding')} names another")
    return match


def _not_text(where: str, encoding: str | None) -> InputError:
    return InputError(
        f"{where}: holds binary data, or text in another encoding than "
        f"{encoding or 'UTF-8, UTF-16 or Windows-1252'}; name it with {option('encoding')}"
    )


def kind_of(path: Path) -> str:
    """The suffix that names the format, in lower case, looking past a compression suffix."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in COMPRESSED_SUFFIXES else suffix
