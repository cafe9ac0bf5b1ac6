"""Gives the bytes or the text of a file, a folder or an archive, unpacked if compressed."""

import codecs
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np
from xopen import xopen

from elmbench.errors import InputError, describe
from elmbench.reading.limits import MAX_BYTES, check_bytes, check_memory
from elmbench.reading.options import option

BLOCK_BYTES = 2**22
COMPRESSED_SUFFIXES = (".gz", ".xz", ".bz2", ".zst")

# With more to choose from, French in Windows-1252 is taken for Windows-1250.
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("utf-32", "utf-32-le", "utf-32-be", "cp1252"),
]
# Offered Windows-1251 for every file, chardet takes a third of those with a lone é or € for it.
_CYRILLIC_WORD = re.compile(rb"[\xc0-\xff](?<![A-Za-z].)[\xb3\xb8\xba\xbf-\xff]++(?![A-Za-z])")
_END_OF_FILE = "\x1a"  # DOS ended files with Ctrl-Z


@dataclass(frozen=True)
class Member:
    """A file of a folder or an archive."""

    file: str  # its name in messages
    size: int  # in bytes, of which it has more if it is compressed itself
    blocks: Callable[[], Iterator[bytes]]


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """Give the file's content, unpacked if it is compressed."""
    return joined(read_blocks(path), str(path), limit)


def read_blocks(path: Path) -> Iterator[bytes]:
    """Yield the file's content a block at a time, unpacked if it is compressed."""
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


def blocks_of(stream: IO[bytes]) -> Iterator[bytes]:
    """Read the stream a block at a time, and then close it."""
    with stream:
        while block := stream.read(BLOCK_BYTES):
            yield block


def joined(blocks: Iterable[bytes], file: str, limit: int = MAX_BYTES) -> bytes:
    """Join the blocks, unless they pass the `limit` or leave no memory to work on them."""
    content = io.BytesIO()
    for block in blocks:
        content.write(block)
        check_bytes(file, content.tell(), limit)
        check_memory(file, content.tell())
    return content.getvalue()


def member_at(path: Path) -> Member:
    """Describe a file on the disk, or a pipe."""
    size = path.stat().st_size if path.is_file() else 0
    return Member(str(path), size, partial(read_blocks, path))


def holds_files(path: Path) -> bool:
    """Say whether the path is a folder or a zip archive."""
    return path.is_dir() or kind_of(path) == ".zip"


@contextmanager
def members_of(path: Path) -> Iterator[dict[str, Member]]:
    """Give the files of a folder or archive by their names in it, but for the hidden ones."""
    if path.is_dir():
        files = _files_under(path)
        yield _visible({file.relative_to(path).as_posix(): member_at(file) for file in files})
        return
    # It is left on the disk, unless it is a pipe or was compressed once more.
    in_place = path.is_file() and path.suffix.lower() == ".zip"
    try:
        archive = zipfile.ZipFile(path if in_place else io.BytesIO(read_bytes(path)))
    except zipfile.BadZipFile:
        raise InputError(f"{path}: not a zip archive, or a truncated one") from None

    def blocks(name: str) -> Iterator[bytes]:
        try:
            yield from blocks_of(archive.open(name))
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InputError(f"{path}: cannot unpack {name} ({describe(error)})") from None

    with archive:
        sizes = {info.filename: info.file_size for info in archive.infolist() if not info.is_dir()}
        yield _visible({n: Member(f"{path}/{n}", sizes[n], partial(blocks, n)) for n in sizes})


def _files_under(folder: Path) -> Iterator[Path]:
    """Give a folder's files, and those of its subfolders that are partitions (year=2024)."""
    for path in folder.iterdir():
        if path.is_file():
            yield path
        elif path.is_dir() and "=" in path.name:
            yield from _files_under(path)


def _visible(members: dict[str, Member]) -> dict[str, Member]:
    return {n: members[n] for n in sorted(members) if not PurePosixPath(n).name.startswith(".")}


def plain_or_compressed(path: Path) -> Path:
    """Give `path`, or failing that its compressed form."""
    forms = (path.with_name(path.name + suffix) for suffix in ("", *COMPRESSED_SUFFIXES))
    return next((form for form in forms if form.exists()), path)


def kind_of(path: Path) -> str:
    """Give the suffix that names the format, in lower case, looking past a compression suffix."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in COMPRESSED_SUFFIXES else suffix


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
