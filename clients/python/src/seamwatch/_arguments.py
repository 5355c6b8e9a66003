"""What a tool call acted on, read from its arguments."""

import json
from collections.abc import Mapping
from contextlib import suppress

_TARGET_NAMES = ("command", "cmd", "file_path", "path", "url", "query", "pattern")
_TARGET_CHARACTERS = 2000


def target_of(arguments: object) -> str:
    """The arguments that name a target, or else all of them. They may still be JSON text."""
    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = json.loads(arguments)
    if isinstance(arguments, Mapping):
        named = [arguments[name] for name in _TARGET_NAMES if arguments.get(name)]
        arguments = named or list(arguments.values())
    return _flatten(arguments)[:_TARGET_CHARACTERS]


def _flatten(value: object) -> str:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return " ".join(filter(None, map(_flatten, value)))
    return "" if value is None else str(value)
