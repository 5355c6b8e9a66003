"""Events as the service reads them: one JSON object a line."""

import dataclasses
import json
import numbers
from pathlib import PurePath
from typing import Any
from uuid import UUID

Event = dict[str, Any]


def encode(event: Event) -> bytes:
    """The line for `event`. Raises `TypeError` or `ValueError` for what JSON cannot hold."""
    present = {field: value for field, value in event.items() if value is not None}
    line = json.dumps(
        present, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain
    )
    # Text that was cut inside a surrogate pair has no UTF-8.
    return line.encode(errors="replace") + b"\n"


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field: held for field, held in vars(value).items() if held is not None}
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, UUID | PurePath):
        return str(value)
    raise TypeError(f"JSON cannot hold a value of type {type(value).__name__}")
