"""An example adapter on PyNaCl and cryptography: wireproof vectors run -- python3 adapter.py"""

import json
import sys
from typing import Any

import checkins
import happiness_checks
import plaza_checks
import request_signature
import sealed_box
import transcripts
from canonical import canonical, parse
from op import Op, Reject

OPS: dict[str, Op] = {
    "hello": lambda _: {"name": "example-python", "ops": [name for name in OPS if name != "hello"]},
    "canonical-json": lambda given: {"canonical": canonical(parse(given["json"]))},
    **request_signature.OPS,
    **checkins.OPS,
    **happiness_checks.OPS,
    **plaza_checks.OPS,
    **sealed_box.OPS,
    **transcripts.OPS,
}


def answer(request: dict[str, Any]) -> dict[str, Any]:
    # Any other exception ends the process, so that a bug never passes for a rejection.
    try:
        return {"id": request["id"], "output": OPS[request["op"]](request["input"])}
    except Reject as reason:
        return {"id": request["id"], "reject": str(reason)}


if __name__ == "__main__":
    # A lawful feedback context can nest 1,000 deep, which is Python's default limit.
    sys.setrecursionlimit(10_000)
    # Read bytes: text mode would decode by the locale.
    for line in sys.stdin.buffer:
        print(json.dumps(answer(json.loads(line)), default=bytes.hex), flush=True)
