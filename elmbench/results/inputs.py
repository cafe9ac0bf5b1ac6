"""The files that stored results were made from, which no output may replace."""

from collections.abc import Iterator
from pathlib import Path

from elmbench.results.joined import Results
from elmbench.results.manifest import Manifest
from elmbench.results.opened import read_opened
from elmbench.results.summary import SummarySource


def inputs_of(results: Results) -> Iterator[Path]:
    """The results' own files, and the configs, data and code that their experiments read."""
    yield from results.paths
    seen = set()
    for source in results.sources.values():
        if isinstance(source, SummarySource):
            yield source.path
            continue
        if id(source.manifest) not in seen:
            seen.add(id(source.manifest))
            yield from _read_by(source.manifest, source.path.resolve())
        if not source.method.built_in:
            folder = source.path / source.run.folder
            opened = read_opened(folder)
            yield from (folder / opened.home / name for name in opened.files)


def _read_by(manifest: Manifest, folder: Path) -> Iterator[Path]:
    yield from (folder / name for name in manifest.inputs)
    if manifest.inputs:
        return
    # Before format 3 there is only the config to go by.
    config = (
        folder / manifest.config_file if manifest.config_file else Path(f"{manifest.name}.yaml")
    )
    yield config
    entries = manifest.config.get("datasets", [])
    names = [entry[key] for entry in entries for key in ("name", "path", "test") if entry.get(key)]
    names += [part.rpartition(":")[0] for m in manifest.methods for part in m.method.split(" + ")]
    for path in (config.parent / name for name in names if name):
        yield from path.glob("*.dat") if path.is_dir() else [path]
