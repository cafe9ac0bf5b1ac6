"""Downloads the public data sets. A file reaches the data folder only whole and verified."""

import hashlib
import json
import re
import string
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path, PurePosixPath
from urllib.parse import urljoin, urlsplit

import requests
from tqdm import tqdm

from elmbench import atomic
from elmbench.datasets import media
from elmbench.datasets.files import load
from elmbench.datasets.keel_sets import official_folder
from elmbench.errors import ElmbenchError, InputError, describe
from elmbench.reading.limits import MAX_ARRAY_BYTES
from elmbench.reading.sources import plain_or_compressed, read_bytes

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
    """Yield a downloader whose folders are beside `folder`, so that moving files in is atomic."""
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
    """Say whether the file's content, unpacked if it is compressed, has this checksum."""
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


KEEL_PAGE = "https://sci2s.ugr.es/keel/imbalanced.php"
MNIST_SITE = "https://storage.googleapis.com/cvdf-datasets/mnist/"
CIFAR_ARCHIVE = "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz"
YOUTUBE_VOCABULARY = "https://research.google.com/youtube8m/csv/2/vocabulary.csv"
YOUTUBE_PLAN = "https://storage.googleapis.com/data.yt8m.org/2/download_plans/video_validate.json"
YOUTUBE_SHARDS = "http://us.data.yt8m.org/2/video/validate/"
N_SHARDS = 100  # of 3,844; they hold about 19,000 videos of a single category

SUMS: dict[str, dict[str, str]] = json.loads(
    files("elmbench.datasets").joinpath("checksums.json").read_text(encoding="utf-8")
)

#: Yields the name of each thing that it had to download.
Fetcher = Callable[[Path, Downloader], Iterator[str]]
_LARGEST = 2**28  # bytes of a file in a downloaded archive


def folds_checksum(folder: Path) -> str | None:
    """Give the checksum of a folder of folds, or None if it cannot be read.

    It covers the values and labels, since KEEL's copies differ in their header lines.
    """
    try:
        loaded = load(folder)
    except InputError:
        return None
    return loaded.checksum[:32]


def fetch_keel(data_dir: Path, downloader: Downloader) -> Iterator[str]:
    """Fetch the five-fold partitions of the paper's 42 sets, by the links on KEEL's page."""
    links = None
    for name, expected in SUMS["keel"].items():
        target = official_folder(name, data_dir)
        if folds_checksum(target) == expected:
            continue
        if links is None:
            page = downloader.get(KEEL_PAGE, "page.html").read_text("utf-8", errors="replace")
            found = re.findall(r"""href=["']?([^"'\s>]+-5-fold\.zip)""", page)
            links = {_letters(PurePosixPath(link).name): urljoin(KEEL_PAGE, link) for link in found}
        if (url := links.get(_letters(f"{name}-5-fold.zip"))) is None:
            raise ElmbenchError(f"{KEEL_PAGE} has no link to {name}-5-fold.zip")
        unpacked = downloader.scratch / name
        _unpack_folds(downloader.get(url, f"{name}.zip"), unpacked, name)
        install(unpacked, target, url, verified=folds_checksum(unpacked) == expected)
        yield name


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())  # KEEL spells new-thyroid2 in two ways


def _unpack_folds(archive_file: Path, folder: Path, name: str) -> None:
    folder.mkdir()
    try:
        with zipfile.ZipFile(archive_file) as archive:
            for member in archive.infolist():
                ending = re.search(r"-5-[1-5]t(ra|st)\.dat$", member.filename)
                if ending and member.file_size < _LARGEST and "/." not in member.filename:
                    (folder / f"{name}{ending[0]}").write_bytes(archive.read(member))
    except (zipfile.BadZipFile, zlib.error, EOFError):
        return  # the checksum of what is missing fails


def fetch_mnist(data_dir: Path, downloader: Downloader) -> Iterator[str]:
    """Fetch the four IDX files. The sums are of their content, as copies are compressed anew."""
    for name, md5 in SUMS["mnist"].items():
        target = plain_or_compressed(data_dir / "mnist" / name)
        if not has_sum(target, "md5", md5):
            url = f"{MNIST_SITE}{name}.gz"
            file = downloader.get(url, name)
            target = target if target.exists() else target.with_name(f"{name}.gz")
            install(file, target, url, verified=has_sum(file, "md5", md5))
            yield name


def fetch_cifar10(data_dir: Path, downloader: Downloader) -> Iterator[str]:
    """Fetch the six binary batches, and verify them all before any is installed."""
    folder, sums = data_dir / "cifar10", SUMS["cifar10"]
    names = (*media.CIFAR_TRAINING_BATCHES, media.CIFAR_TEST_BATCH)
    lacking = [n for n in names if not has_sum(plain_or_compressed(folder / n), "sha1", sums[n])]
    if not lacking:
        return
    try:
        with tarfile.open(downloader.get(CIFAR_ARCHIVE, "cifar.tar.gz")) as archive:
            for member in archive:
                name = PurePosixPath(member.name).name
                wanted = name in lacking and member.isfile() and member.size < _LARGEST
                if wanted and (content := archive.extractfile(member)):
                    (downloader.scratch / name).write_bytes(content.read())
    except (tarfile.TarError, zlib.error, EOFError) as error:
        raise ElmbenchError(
            f"{CIFAR_ARCHIVE}: the download is damaged ({describe(error)})"
        ) from None
    verified = all(has_sum(downloader.scratch / name, "sha1", sums[name]) for name in lacking)
    for name in lacking:
        install(downloader.scratch / name, folder / name, CIFAR_ARCHIVE, verified=verified)
        yield name


def vocabulary_checksum(path: Path) -> str | None:
    """Hash the one column of the vocabulary that is used. Give None if it cannot be read."""
    try:
        return hashlib.sha256(json.dumps(media.read_vocabulary(path)).encode()).hexdigest()[:32]
    except InputError:
        return None


def _shard_number(name: str) -> int:
    """Read a shard's number from the two base-62 digits in its name: aa is 0, and aA is 26."""
    digits = string.ascii_lowercase + string.ascii_uppercase + string.digits
    high, low = map(digits.index, name.removesuffix(".tfrecord")[-2:])
    return len(digits) * high + low


def fetch_youtube8m(data_dir: Path, downloader: Downloader) -> Iterator[str]:
    """Fetch the vocabulary, and validation shards verified by the sums in the publisher's plan."""
    folder, expected = data_dir / "youtube8m", SUMS["youtube8m"][media.VOCABULARY]
    if vocabulary_checksum(folder / media.VOCABULARY) != expected:
        file = downloader.get(YOUTUBE_VOCABULARY, media.VOCABULARY)
        verified = vocabulary_checksum(file) == expected
        install(file, folder / media.VOCABULARY, YOUTUBE_VOCABULARY, verified=verified)
        yield media.VOCABULARY
    try:
        plan = json.loads(downloader.get(YOUTUBE_PLAN, "plan.json").read_bytes())
        numbered = sorted((_shard_number(name), name, md5) for name, md5 in plan["files"].items())
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ElmbenchError(f"{YOUTUBE_PLAN}: not a download plan") from None
    for number, published_name, md5 in numbered[:N_SHARDS]:
        # The published names differ only in case, which some file systems ignore.
        name, url = f"validate{number:04}.tfrecord", YOUTUBE_SHARDS + published_name
        if not has_sum(folder / name, "md5", md5):
            file = downloader.get(url, name)
            install(file, folder / name, url, verified=has_sum(file, "md5", md5))
            yield name


FETCHERS: dict[str, Fetcher] = {
    "keel": fetch_keel,
    "mnist": fetch_mnist,
    "cifar10": fetch_cifar10,
    "youtube8m": fetch_youtube8m,
}
