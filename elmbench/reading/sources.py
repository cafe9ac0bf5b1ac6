"""The bytes of a file, a folder's files or an archive's, unpacked if they are compressed."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from xopen import xopen

from elmbench.errors import InputError, describe
from elmbench.reading.limits import MAX_BYTES, check_bytes, check_memory

BLOCK_BYTES = 2**22
COMPRESSED_SUFFIXES = (".gz", ".xz", ".bz2", ".zst")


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
    """Give what `read_bytes` does, a block at a time."""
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
    """Whether it is a folder or an archive."""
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
        sizes = {own.filename: own.file_size for own in archive.infolist() if not own.is_dir()}
        yield _visible({n: Member(f"{path}/{n}", sizes[n], partial(blocks, n)) for n in sizes})


def _files_under(folder: Path) -> Iterator[Path]:
    """Give its files, and those of the subfolders that are partitions, such as year=2024."""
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
