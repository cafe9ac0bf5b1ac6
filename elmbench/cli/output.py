"""Checks and writes the file that --out or --plot names."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import click

from elmbench import atomic
from elmbench.errors import InputError

HELD_IN_MEMORY = 2**24  # bytes; more wait in a temporary file


@contextmanager
def held_back(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """Give a file whose content goes to `stream` if the block ends without an error."""
    with SpooledTemporaryFile(HELD_IN_MEMORY) as file:
        yield file
        file.seek(0)
        shutil.copyfileobj(file, stream)
        stream.flush()


@dataclass(frozen=True)
class Output:
    """A path that is safe to write to."""

    path: Path

    @classmethod
    def checked(cls, path: Path, inputs: Iterable[Path], option: str = "--out") -> "Output":
        """Refuse any of the `inputs`, under whatever name, and any file of a results folder."""
        from elmbench.results.folder import results_folder_of

        output = cls(path)
        with suppress(FileNotFoundError):
            path.stat()  # so that a loop of links is an error that names the path
        if output.is_stream and not path.is_file():
            return output
        if folder := results_folder_of(path):
            raise InputError(f"{option} {path} would overwrite results in {folder}")
        if not path.exists():
            return output
        for given in inputs:
            if given.is_file() and given.samefile(path):
                raise InputError(f"{option} {path} would overwrite an input, {given.name}")
        if not os.access(path, os.W_OK):
            raise InputError(f"{option} {path} is read-only")
        return output

    @classmethod
    def for_page(cls, path: Path, inputs: Iterable[Path], other_output: Path | None) -> "Output":
        """Check the path that --report names, which the command's other output may not share."""
        if other_output and path.resolve() == other_output.resolve():
            raise InputError(f"--report {path} is also the command's other output")
        output = cls.checked(path, inputs, "--report")
        if not output.is_stream and path.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"--report {path}: the name must end in .html")
        return output

    @classmethod
    def for_model(cls, path: Path, inputs: Iterable[Path]) -> "Output":
        """Check the path at which a model is to be saved. It may replace only another model."""
        from elmbench.model.model_file import refuse_to_replace

        if not (output := cls.checked(path, inputs)).is_stream:
            refuse_to_replace(path, f"--out {path}")
        return output

    @property
    def is_stream(self) -> bool:
        """Whether the path can only be written to and not replaced, as with a pipe or a device."""
        return self._is(1) or self._is(2) or (self.path.exists() and not self.path.is_file())

    def write(self, content: bytes) -> None:
        """Write the content. A file is replaced whole, through any link, and keeps its mode."""
        with self.opened() as file:
            file.write(content)

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        """Give a file to write piece by piece, which has the effect of `write` at the end.

        Nothing arrives unless the block ends without an error.
        """
        if descriptor := next((n for n in (1, 2) if self._is(n)), None):
            sys.stdout.flush()
            # Opening it anew would empty it.
            with open(descriptor, "wb", closefd=False) as stream, held_back(stream) as file:
                yield file
        elif self.is_stream:
            with self.path.open("wb") as stream, held_back(stream) as file:
                yield file
        else:
            with atomic.replacing(self.path.resolve()) as file:
                if self.path.exists():
                    shutil.copymode(self.path, file.name)
                yield file

    def echo(self, message: object) -> None:
        """Print on standard output, unless the content went there."""
        click.echo(message, err=self._is(1))

    def _is(self, descriptor: int) -> bool:
        try:
            named, opened = self.path.stat(), os.fstat(descriptor)
        except OSError:
            return False
        # Windows gives NUL, the console and every pipe the same number, 0.
        return bool(named.st_ino) and os.path.samestat(named, opened)
