"""Where trouble goes instead of into the agent."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

_REPEAT_SECONDS = 60

logger = logging.getLogger("seamwatch")
_last_warned: dict[str, float] = {}


def warn(template: str, *arguments: object, exc_info: bool = False) -> None:
    """Logs a warning once a minute for each `template`, and its repeats at debug level."""
    now = time.monotonic()
    repeat = template in _last_warned and now - _last_warned[template] < _REPEAT_SECONDS
    if not repeat:
        _last_warned[template] = now
    level = logging.DEBUG if repeat else logging.WARNING
    logger.log(level, "seamwatch " + template, *arguments, exc_info=exc_info)


@contextmanager
def contained(action: str) -> Iterator[None]:
    """Logs an exception from its body instead of raising it."""
    try:
        yield
    except Exception:
        warn(f"could not {action}", exc_info=True)
