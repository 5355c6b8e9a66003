"""Private mode: turns become fingerprints, and no prose leaves the process."""

import hmac
import re
import unicodedata
from collections import Counter, OrderedDict
from dataclasses import dataclass, field

from ._log import warn
from ._wire import Event

_WINDOW_TURNS = 20
_OPEN_WINDOWS = 1000
_TERMS_SENT = 2000
_IDS_REMEMBERED = 10_000

# Scripts written without spaces have no words to find, so pairs of characters stand in. They do
# for Korean too, whose words are short and carry their particles.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
# Accents and vowel signs are part of a word, though `\w` leaves them out.
_MARKS = "".join(c for c in map(chr, range(0x0300, 0x0E00)) if unicodedata.category(c)[0] == "M")
_TERM = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|((?:[^\W\d_{_UNSPACED}]|[{_MARKS}]){{3,}})")

_ENVELOPE = ("agent", "session", "timestamp", "version", "parent_session")
# Only what is listed is sent, so that a field added later is private until it is listed.
_SENT_AS_IS = {
    *_ENVELOPE,
    *("type", "id", "trigger", "compaction", "count", "receipt", "ref", "restored"),
    *("records", "added", "records_before", "records_after"),
    # These are made of what `record_id` gave.
    *("ids", "lost_ids", "digest"),
    *("pre_compaction_message_count", "post_compaction_message_count"),
    *("pre_compaction_token_count", "post_compaction_token_count"),
}


@dataclass
class _Window:
    latest: Event = field(default_factory=dict)
    turns: int = 0
    tool_errors: int = 0
    tools: Counter[str] = field(default_factory=Counter)
    vocabulary: Counter[str] = field(default_factory=Counter)
    user_vocabulary: Counter[str] = field(default_factory=Counter)
    topic: Counter[str] = field(default_factory=Counter)

    def add(self, event: Event) -> None:
        terms = _terms(event.get("text") or "")
        if event["type"] == "user":
            self.user_vocabulary.update(terms)
        else:
            for call in event["tools"] or ():
                self.tools[call.name] += 1
                self.tool_errors += bool(call.error)
                self.topic.update(_terms(str(call.target)))
            self.vocabulary.update(terms)
            self.turns += 1
        self.latest = event


class Fingerprinter:
    """Stands between the sessions and the queue. It is not thread-safe."""

    def __init__(self, key: bytes) -> None:
        self._key = key
        self._windows: OrderedDict[tuple[str, str], _Window] = OrderedDict()
        self._seen: OrderedDict[tuple[object, ...], None] = OrderedDict()

    def conceal(self, event: Event) -> list[Event]:
        """What may be sent now in place of `event`."""
        session = (event["agent"], event["session"])
        if self._is_repeat((*session, event["id"])):
            return []
        if event["type"] in ("user", "turn"):
            return self._absorb(session, event)
        if event["type"] == "context":
            return []
        if event["type"] == "pin":
            warn("sends no pins in private mode, since it sends no summary to look for them in")
            return []

        concealed = {name: value for name, value in event.items() if name in _SENT_AS_IS}
        if event.get("record") is not None:
            concealed["record"] = self.record_id(event["record"])
        ends_window = event["type"] in ("compaction", "session_end") or event.get("restored")
        return [*self._close(session), concealed] if ends_window else [concealed]

    def record_id(self, record: str) -> str:
        """Unlike the other methods, this is thread-safe."""
        return self._hash(record, digits=32)

    def drain(self) -> list[Event]:
        """The fingerprints of all windows that are not full yet."""
        return [event for session in list(self._windows) for event in self._close(session)]

    def _is_repeat(self, identity: tuple[object, ...]) -> bool:
        """The service never sees the ids of a window's turns, so it cannot tell."""
        if identity in self._seen:
            return True
        self._seen[identity] = None
        if len(self._seen) > _IDS_REMEMBERED:
            self._seen.popitem(last=False)
        return False

    def _absorb(self, session: tuple[str, str], event: Event) -> list[Event]:
        window = self._windows.setdefault(session, _Window())
        self._windows.move_to_end(session)
        window.add(event)
        if window.turns == _WINDOW_TURNS:
            return self._close(session)
        if len(self._windows) > _OPEN_WINDOWS:
            return self._fingerprint(self._windows.popitem(last=False)[1])
        return []

    def _close(self, session: tuple[str, str]) -> list[Event]:
        # A request that no turn has answered yet belongs to the window that will.
        if session not in self._windows or not self._windows[session].turns:
            return []
        return self._fingerprint(self._windows.pop(session))

    def _fingerprint(self, window: _Window) -> list[Event]:
        if not window.turns:
            return []
        fingerprint = {name: window.latest[name] for name in (*_ENVELOPE, "id")}
        fingerprint.update(
            type="fingerprint",
            turns=window.turns,
            tools=window.tools,
            tool_errors=window.tool_errors,
            vocabulary=self._hashed(window.vocabulary),
            user_vocabulary=self._hashed(window.user_vocabulary),
            topic=self._hashed(window.topic) or None,
        )
        return [fingerprint]

    def _hashed(self, terms: Counter[str]) -> dict[str, int]:
        # Sorted by hash, since the order of first use would give away the order of the words.
        commonest = terms.most_common(_TERMS_SENT)
        return dict(sorted((self._hash(term, digits=12), count) for term, count in commonest))

    def _hash(self, text: str, digits: int) -> str:
        return hmac.digest(self._key, text.encode(errors="replace"), "sha256").hex()[:digits]


def _terms(text: str) -> list[str]:
    return [pair or word for pair, word in _TERM.findall(text.lower())]
