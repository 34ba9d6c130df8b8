"""Python's and NumPy's values as the JSON that a monitor reads."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from uuid import UUID

# JavaScript holds no larger whole number exactly, so two such ids could become one.
MAX_EXACT = 2**53


def plain(value: object) -> object:
    """A value in JSON's own types. NaN, NA and NaT, which pandas writes for a missing value, become null."""
    if isinstance(value, Enum):
        return plain(value.value)
    if value is None or isinstance(value, (str, bool)):
        return value
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, int):
        return value if abs(value) < MAX_EXACT else str(value)
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, datetime):
        return round(value.timestamp() * 1000)
    if isinstance(value, (date, UUID, Decimal)):
        return str(value)
    if isinstance(value, Mapping):
        return {_key(key): plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        is_time = str(getattr(value, "dtype", "")).startswith("datetime64")
        return str(value) if is_time else plain(value.tolist())
    if isinstance(value, Iterable) and not isinstance(value, (bytes, bytearray)):
        return [plain(item) for item in value]
    raise TypeError(f"a value of the type {type(value).__name__} cannot be sent")


def _key(key: object) -> str:
    name = plain(key)
    return name if isinstance(name, str) else json.dumps(name)


def encode(record: Mapping[str, object]) -> bytes:
    """A record as JSON. A field that is None is left out."""
    fields = {name: plain(value) for name, value in record.items() if value is not None}
    return json.dumps(fields, allow_nan=False, separators=(",", ":")).encode()
