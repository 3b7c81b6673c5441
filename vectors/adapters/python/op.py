"""An op takes a vector's input and gives its steps, or raises Reject. Steps that are bytes go out as hex."""

from typing import Any, Callable

Input = dict[str, Any]
Steps = dict[str, Any]
Op = Callable[[Input], Steps]

ACCEPTED: Steps = {"accepted": True}


class Reject(Exception):
    """The input breaks the contract."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Reject(reason)


def sized(data: bytes, length: int, name: str) -> bytes:
    require(len(data) == length, f"{name} is not {length} bytes")
    return data
