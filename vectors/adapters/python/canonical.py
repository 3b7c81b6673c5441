"""Agent Happiness's canonical JSON. It follows JavaScript, so json.dumps alone gets keys and numbers wrong."""

import json
import math
import re
from decimal import Decimal
from typing import Any, NoReturn

from op import Reject, require

SURROGATE = re.compile("[\ud800-\udfff]")


def parse(text: str) -> Any:
    """Like JSON.parse: every number is a double, and NaN and Infinity are not JSON."""

    def refuse(word: str) -> NoReturn:
        raise Reject(f"{word} is not JSON")

    try:
        return json.loads(text, parse_int=float, parse_constant=refuse)
    except json.JSONDecodeError as error:
        raise Reject(f"not JSON: {error}") from error


def canonical(value: Any) -> bytes:
    if isinstance(value, dict):
        names = sorted(value, key=utf16)
        return b"{" + b",".join([canonical(name) + b":" + canonical(value[name]) for name in names]) + b"}"
    if isinstance(value, list):
        return b"[" + b",".join([canonical(item) for item in value]) + b"]"
    if isinstance(value, str):
        return quote(value).encode()
    if isinstance(value, float):
        return spell_number(value).encode()
    return json.dumps(value).encode()


def utf16(text: str) -> bytes:
    """Big-endian, so that the bytes sort as the code units do."""
    return text.encode("utf-16-be", "surrogatepass")


def quote(text: str) -> str:
    """Like JSON.stringify, which leaves non-ASCII alone but escapes a surrogate without a partner."""
    paired = utf16(text).decode("utf-16-be", "surrogatepass")
    return SURROGATE.sub(lambda lone: f"\\u{ord(lone[0]):04x}", json.dumps(paired, ensure_ascii=False))


def spell_number(value: float) -> str:
    """ECMAScript's Number::toString. repr finds the same digits, but switches to an exponent elsewhere."""
    require(math.isfinite(value), "a number is not finite")
    if value == 0:
        return "0"
    shortest = Decimal(repr(value)).normalize()
    return format(shortest, "f" if 1e-6 <= abs(value) < 1e21 else "e")
