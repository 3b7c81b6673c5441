"""Checks of parsed JSON. A check returns false or raises Reject when the value does not fit."""

import json
import re
from typing import Any, Callable

from canonical import SURROGATE
from op import require
from spelling import epoch_ms, from_base64url

Check = Callable[[Any], bool]


def members(required: dict[str, Check], optional: dict[str, Check] | None = None) -> Check:
    allowed = {**required, **(optional or {})}

    def check(value: Any) -> bool:
        require(isinstance(value, dict), "not an object")
        for name in required:
            require(name in value, f"{name} is missing")
        for name, member in value.items():
            require(name in allowed, "a member is unknown")
            require(allowed[name](member), f"{name} is malformed")
        return True

    return check


def one_of(*words: str) -> Check:
    return lambda value: value in words


def matching(pattern: str) -> Check:
    # fullmatch, because $ lets a final line feed through; ASCII, because \d takes any script's digits.
    return lambda value: isinstance(value, str) and bool(re.fullmatch(pattern, value, re.ASCII))


def integer(least: float, most: float) -> Check:
    return lambda value: isinstance(value, float) and value.is_integer() and least <= value <= most


def text(most_scalars: int) -> Check:
    return lambda value: isinstance(value, str) and len(value) <= most_scalars and well_formed(value)


def well_formed(value: Any) -> bool:
    """No lone surrogate in any name or string, at any depth."""
    return not SURROGATE.search(json.dumps(value, ensure_ascii=False))


def base64url(least_bytes: int, most_bytes: int) -> Check:
    return lambda value: isinstance(value, str) and least_bytes <= len(from_base64url(value)) <= most_bytes


def boolean(value: Any) -> bool:
    return isinstance(value, bool)


def time(value: Any) -> bool:
    return isinstance(value, str) and isinstance(epoch_ms(value), int)
