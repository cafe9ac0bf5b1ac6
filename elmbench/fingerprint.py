"""Hashes data and settings, so that nothing stale is reused after they change."""

import hashlib
import json
from typing import Any


def digest(value: Any) -> str:
    """Give the SHA-256 of a value written as JSON with sorted keys, in hexadecimal."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()
