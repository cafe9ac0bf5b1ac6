"""Downloads that reach the data folder only once they are whole and verified."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import requests
from tqdm import tqdm

from elmbench import atomic
from elmbench.errors import ElmbenchError, InputError, describe
from elmbench.reading.limits import MAX_ARRAY_BYTES
from elmbench.reading.sources import read_bytes

TIMEOUT_SECONDS = 60
TRIES = 5  # as long as each brings more of the file


@dataclass(frozen=True)
class Downloader:
    """Fetches into `scratch`. With a `mirror`, https://host/path comes from mirror/host/path."""

    scratch: Path
    unfinished: Path  # a folder that outlives the command, for downloads to resume
    mirror: str | None = None

    def get(self, url: str, name: str) -> Path:
        """Download `url` to a scratch file called `name`, going on from where a try broke off."""
        if self.mirror:
            parts = urlsplit(url)
            url = f"{self.mirror.rstrip('/')}/{parts.netloc}{parts.path}"
        self.unfinished.mkdir(exist_ok=True)
        part = self.unfinished / f"{name}.{hashlib.sha256(url.encode()).hexdigest()[:8]}.part"
        for tries_left in reversed(range(TRIES)):
            before = _size(part)
            try:
                _download(url, part)
                break
            except requests.RequestException as error:
                if not tries_left or _size(part) <= before:
                    kept = "; run the command again to resume" * (_size(part) > 0)
                    raise ElmbenchError(
                        f"cannot download {url} ({describe(error)[:200]}){kept}"
                    ) from None
        atomic.move(part, self.scratch / name)
        return self.scratch / name


def _size(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0


def _download(url: str, part: Path) -> None:
    have = _size(part)
    # Compressed in transit, the bytes would not be those that a range counts.
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        resumed = response.headers.get("Content-Range", "").startswith(f"bytes {have}-")
        if have and response.status_code in (206, 416) and not resumed:  # another file by now
            atomic.remove(part)
            _download(url, part)
            return
        response.raise_for_status()
        have *= resumed
        length = response.headers.get("Content-Length", "")
        total = have + int(length) if length.isdecimal() else None
        bar = tqdm(total=total, initial=have, unit="B", unit_scale=True, leave=False, disable=None)
        with bar, part.open("ab" if resumed else "wb") as file:
            for chunk in response.iter_content(2**16):
                bar.update(file.write(chunk))


@contextmanager
def downloading(folder: Path, mirror: str | None) -> Iterator[Downloader]:
    """A downloader whose folders are beside `folder`, so that moving in is atomic."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    unfinished = folder.parent / ".unfinished"
    try:
        with tempfile.TemporaryDirectory(
            prefix=".download-", dir=folder.parent, ignore_cleanup_errors=True
        ) as scratch:
            yield Downloader(Path(scratch), unfinished, mirror)
    finally:
        for empty in [file for file in unfinished.glob("*.part") if not _size(file)]:
            atomic.remove(empty)
        with suppress(OSError):
            unfinished.rmdir()


def has_sum(path: Path, algorithm: str, expected: str) -> bool:
    """Whether the file's content, unpacked if it is compressed, has this checksum."""
    try:
        content = read_bytes(path, MAX_ARRAY_BYTES)
    except InputError:
        return False
    return hashlib.new(algorithm, content, usedforsecurity=False).hexdigest() == expected


def install(downloaded: Path, target: Path, url: str, *, verified: bool) -> None:
    """Move a verified download into place. What was there is set aside, not deleted."""
    if not verified:
        raise ElmbenchError(f"{url}: the download is not the expected data, and was discarded")
    target.parent.mkdir(parents=True, exist_ok=True)
    spare = target
    while spare.exists():
        spare = spare.with_name(f"replaced-{spare.name}.old")
    if spare != target:
        atomic.move(target, spare)
    atomic.move(downloaded, target)
