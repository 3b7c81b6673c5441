"""Strict readers of bytes and times. The standard library's own accept spellings that the contracts do not."""

import base64
import re
from datetime import datetime, timedelta, timezone
from typing import Callable

from op import Reject, require

MINUTE_MS = 60_000
DAY_MS = 24 * 60 * MINUTE_MS
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
RFC_3339 = re.compile(
    r"(\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:\d\d)(\.\d+)?(Z|[+-]\d\d:[0-5]\d)", re.ASCII | re.IGNORECASE
)


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def to_base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def from_base64(text: str) -> bytes:
    return decode(text, to_base64, "base64")


def from_base64url(text: str) -> bytes:
    return decode(text, to_base64url, "base64url")


def decode(text: str, encode: Callable[[bytes], str], name: str) -> bytes:
    """Encoding again exposes stray characters, wrong padding and trailing bits, which decoding skips."""
    try:
        data = base64.urlsafe_b64decode(text + "==")
    except ValueError as error:
        raise Reject(f"not {name}") from error
    require(encode(data) == text, f"not canonical {name}")
    return data


def epoch_ms(text: str) -> int:
    parts = RFC_3339.fullmatch(text)
    if not parts:
        raise Reject("not an RFC 3339 time")
    try:
        second = datetime.fromisoformat((parts[1] + parts[3]).upper().replace("Z", "+00:00"))
    except ValueError as error:
        raise Reject(f"no such time: {error}") from error
    milliseconds = int((parts[2] or ".")[1:4].ljust(3, "0"))
    return (second - EPOCH) // timedelta(milliseconds=1) + milliseconds
