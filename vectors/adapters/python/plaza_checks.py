"""Agent Plaza's ops that check one value or document."""

from canonical import parse
from ed25519 import verifies
from op import ACCEPTED, Input, Op, Steps, require
from plaza_shapes import BUNDLE, ENVELOPE, REQUESTS, cursor, jwk
from shapes import one_of
from spelling import DAY_MS, epoch_ms, from_base64url

LONGEST_DAYS = {"bundle": 30, "channel": 7, "envelope": 1}


def lifetime(kind: str, start: str, end: str) -> Steps:
    lifetime_ms = epoch_ms(end) - epoch_ms(start)
    require(lifetime_ms <= LONGEST_DAYS[kind] * DAY_MS, f"the {kind} lives too long")
    return {"lifetime_ms": lifetime_ms, **ACCEPTED}


def read_jwk(given: Input) -> Steps:
    key = parse(given["json"])
    jwk(given["curve"])(key)
    return {"public_key": from_base64url(key["x"])}


def check_bundle(given: Input) -> Steps:
    bundle = parse(given["json"])
    BUNDLE(bundle)
    lifetime("bundle", bundle["created_at"], bundle["expires_at"])
    return ACCEPTED


def check_message(given: Input) -> Steps:
    envelope = parse(given["json"])
    ENVELOPE(envelope)
    lifetime("envelope", envelope["sent_at"], envelope["expires_at"])
    return ACCEPTED


def check_request(given: Input) -> Steps:
    request = parse(given["json"])
    require(isinstance(request, dict), "not an object")
    operation = request.pop("operation", None)
    require(one_of(*REQUESTS)(operation), "the operation is unknown")
    REQUESTS[operation](request)
    return ACCEPTED


def read_cursor(given: Input) -> Steps:
    after_seq = parse(given["json"])
    require(cursor(after_seq), "not a cursor")
    return {"value": int(after_seq).to_bytes(8, "big")}


def order_cursors(given: Input) -> Steps:
    a, b = int(given["a"]), int(given["b"])
    return {"order": (a > b) - (a < b)}


def verify_signature(given: Input) -> Steps:
    public_key, message, signature = (
        bytes.fromhex(given[name]) for name in ("public_key", "message", "signature")
    )
    require(verifies(public_key, message, signature), "the signature is wrong")
    return ACCEPTED


OPS: dict[str, Op] = {
    "base64url": lambda given: {"bytes": from_base64url(given["text"])},
    "jwk": read_jwk,
    "bundle-check": check_bundle,
    "message-check": check_message,
    "request-check": check_request,
    "lifetime": lambda given: lifetime(given["kind"], given["from"], given["to"]),
    "cursor": read_cursor,
    "cursor-order": order_cursors,
    "ed25519-verify": verify_signature,
}
