"""Single requests to the service, and what their failures mean."""

import json
import random
import urllib.error
import urllib.request
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from http.client import HTTPException
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from ._owner import owner_token

_LONGEST_PAUSE = 10.0
_LONGEST_RETRY_AFTER = 300.0
# Forbidden is among them because a token may be good for some agents of a batch and not for others.
_REFUSALS = (400, 403, 413, 422)


class ServiceError(Exception):
    """A request did not succeed."""


class UnavailableError(ServiceError):
    """The fault is not in what was sent, so the same request may succeed later."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RefusedError(ServiceError):
    """The service will never take this request. `faults` says why, by the index of an event."""

    def __init__(self, message: str, faults: dict[int, str]) -> None:
        super().__init__(message)
        self.faults = faults


class Service:
    """The address and the token of a seamwatch service."""

    def __init__(self, server: str, token: str | None) -> None:
        address = urlsplit(server)
        if address.username or address.query or address.fragment:
            raise ValueError("the server's URL cannot hold a user, a query or a fragment")
        if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
            raise ValueError(f"the server must be a URL like http://127.0.0.1:7327, not {server!r}")
        if not token and _is_loopback(address.hostname):
            token = owner_token()
        if token and not (token.isascii() and token.isprintable()):
            raise ValueError("the token must be printable ASCII")
        self._server = server.rstrip("/")
        self._headers = {"User-Agent": "seamwatch-python"}
        if token:
            self._headers["Authorization"] = f"Bearer {token}"
        proxies: dict[str, str] | None = {} if _is_loopback(address.hostname) else None
        self._opener = urllib.request.build_opener(
            _NoRedirects(), urllib.request.ProxyHandler(proxies)
        )

    def get(self, path: str, timeout: float) -> dict[str, Any]:
        return self._request(path, timeout)

    def post(self, path: str, body: bytes, timeout: float) -> dict[str, Any]:
        return self._request(path, timeout, body, "application/json")

    def commit(self, lines: Sequence[bytes], timeout: float) -> dict[str, Any]:
        """Returns only once every event of `lines` is on the service's disk."""
        reply = self._request("/v1/events", timeout, b"".join(lines), "application/x-ndjson")
        if "accepted" not in reply:
            raise UnavailableError(f"{self._server} does not answer like a seamwatch service")
        return reply

    def _request(
        self, path: str, timeout: float, body: bytes | None = None, body_type: str | None = None
    ) -> dict[str, Any]:
        request = urllib.request.Request(self._server + path, body, self._headers)
        if body_type:
            request.add_header("Content-Type", body_type)
        try:
            try:
                response = self._opener.open(request, timeout=timeout)
            except urllib.error.HTTPError as error:
                response = error
            with response:
                reply = _json_object(response.read())
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise UnavailableError(f"no answer from {self._server}: {cause}") from error

        if response.status == HTTPStatus.OK:
            return reply
        message = f"{self._server} answered {response.status}: "
        message += str(reply.get("error", response.reason))
        if response.status in _REFUSALS:
            raise RefusedError(message, _faults(reply))
        raise UnavailableError(message, _seconds(response.headers.get("Retry-After", "")))


def pauses() -> Iterator[float]:
    """The seconds to wait after each failure in a row."""
    pause = 0.1
    while True:
        # The system's generator, so that a seeded agent draws the same numbers as without us.
        yield pause * random.SystemRandom().uniform(0.5, 1)
        pause = min(pause * 2, _LONGEST_PAUSE)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would follow a redirect with the token and without the body."""

    def redirect_request(self, *_arguments: object, **_keywords: object) -> None:
        return None


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _json_object(body: bytes) -> dict[str, Any]:
    """Empty for anything else, such as a proxy's error page."""
    try:
        value = json.loads(body)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _faults(reply: dict[str, Any]) -> dict[int, str]:
    try:
        return {int(f["index"]): f"{f.get('field')}: {f['message']}" for f in reply["events"]}
    except (KeyError, TypeError, ValueError):
        return {}


def _seconds(retry_after: str) -> float:
    return min(float(retry_after), _LONGEST_RETRY_AFTER) if retry_after.isdecimal() else 0
