"""Packs the running elmbench as a wheel, since a version number alone would not bring it back."""

import base64
import hashlib
import io
import zipfile
from importlib.metadata import distribution
from pathlib import Path

from elmbench.reading.yaml_file import shipped_configs
from elmbench.version import __version__

_TAG = "py3-none-any"


def own_wheel() -> tuple[str, bytes]:
    """Give the wheel's file name and its content."""
    installed, info = distribution("elmbench"), f"elmbench-{__version__}.dist-info"
    package = Path(__file__).parents[1]
    files = {
        file.relative_to(package.parent).as_posix(): file.read_bytes()
        for file in sorted(package.rglob("*"))
        if file.is_file() and "__pycache__" not in file.parts
    }
    # A checkout has the configs beside the package, perhaps among a user's. Reports need one.
    files["elmbench/configs/development.yaml"] = shipped_configs()["development"].read_bytes()
    for name in ("METADATA", "entry_points.txt"):
        files[f"{info}/{name}"] = (installed.read_text(name) or "").encode()
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: elmbench\nRoot-Is-Purelib: true\nTag: {_TAG}\n".encode()
    )
    record = [f"{name},sha256={_hashed(data)},{len(data)}" for name, data in files.items()]
    files[f"{info}/RECORD"] = "\n".join([*record, f"{info}/RECORD,,\n"]).encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return f"elmbench-{__version__}-{_TAG}.whl", packed.getvalue()


def _hashed(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
