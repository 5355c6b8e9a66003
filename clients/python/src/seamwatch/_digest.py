"""The digest of a store's ids, as `docs/forgetting.md` specifies it."""

import hashlib
import struct
from collections.abc import Iterable

_PARTS = 4
_CHECK_AND_SLOTS = struct.Struct(f">Q{_PARTS}I")


def digest(ids: Iterable[str], cells: int = 512) -> list[str]:
    """From two such digests, the service can name up to about 350 ids in which they differ."""
    width = cells // _PARTS
    counts, checks, sums = [0] * cells, [0] * cells, [0] * cells
    for record in ids:
        encoded = record.encode(errors="replace")
        check, *slots = _CHECK_AND_SLOTS.unpack_from(hashlib.sha256(encoded).digest())
        # Little-endian, so that ids of different lengths line up at their first byte.
        number = int.from_bytes(encoded, "little")
        for part, slot in enumerate(slots):
            cell = part * width + slot % width
            counts[cell] += 1
            checks[cell] ^= check
            sums[cell] ^= number
    return list(map(_cell, counts, checks, sums))


def _cell(count: int, check: int, ids: int) -> str:
    return f"{count:08x}{check:016x}" + ids.to_bytes((ids.bit_length() + 7) // 8, "little").hex()
