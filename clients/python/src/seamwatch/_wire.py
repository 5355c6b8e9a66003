"""Events as the service reads them, one JSON object a line, and its replies as values."""

import dataclasses
import json
import numbers
from pathlib import PurePath
from typing import Any, TypeVar
from uuid import UUID

Event = dict[str, Any]

_Value = TypeVar("_Value")


def encode(event: Event) -> bytes:
    """The line for `event`. Raises `TypeError` or `ValueError` for what JSON cannot hold."""
    present = {field: value for field, value in event.items() if value is not None}
    line = json.dumps(
        present, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain
    )
    # Text that was cut inside a surrogate pair has no UTF-8.
    return line.encode(errors="replace") + b"\n"


def from_reply(kind: type[_Value], reply: dict[str, Any]) -> _Value:
    """A dataclass with the reply's fields of the same names. A newer service may send more."""
    return kind(**{name: reply[name] for name in kind.__annotations__})


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field: held for field, held in vars(value).items() if held is not None}
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, UUID | PurePath):
        return str(value)
    raise TypeError(f"JSON cannot hold a value of type {type(value).__name__}")
