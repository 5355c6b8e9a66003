"""A memory store's contents, as a `memory` event."""

from collections.abc import Iterable

from ._channel import Channel
from ._digest import digest
from ._wire import Event

# A larger store is sent as a digest.
_IDS_LISTED = 1000

Contents = int | set[str]
"""How many records a store holds, or their ids."""


def reading_of(contents: Contents, channel: Channel) -> Event:
    if not isinstance(contents, set):
        return {"type": "memory", "records": contents}
    ids = channel.record_ids(contents)
    listing = {"ids": ids} if len(ids) <= _IDS_LISTED else {"digest": digest(ids)}
    return {"type": "memory", "records": len(ids), **listing}


def contents_of(found: int | Iterable[object]) -> Contents:
    if isinstance(found, str):
        return int(found)
    return set(map(str, found)) if isinstance(found, Iterable) else found
