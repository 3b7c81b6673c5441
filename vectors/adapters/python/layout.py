"""The fixtures' made-up Plaza layout, which is not the real service's. Put your client's transcripts here."""

from hashlib import sha256
from typing import Any

from canonical import canonical, parse
from op import Reject

Wire = dict[str, Any]


def lines(label: str, *values: object) -> bytes:
    return "\n".join([f"wireproof-fixture/{label}", *map(str, values)]).encode()


def pick(source: Wire, names: str) -> list[object]:
    return [source[name] for name in names.split()]


def hashed(transcript: bytes) -> str:
    return sha256(transcript).hexdigest()


def bundle_values(bundle: Wire) -> list[object]:
    return [
        *pick(bundle, "protocol suite origin visitor_id device_id key_id"),
        bundle["signing_public_key"]["x"],
        bundle["encryption_public_key"]["x"],
        *pick(bundle, "created_at expires_at"),
    ]


def key_proof(bundle: Wire) -> bytes:
    return lines("key-proof", *bundle_values(bundle))


def fingerprint(bundle: Wire) -> bytes:
    return lines("fingerprint", *bundle_values(bundle))


def offer(request: Wire, initiator: Wire, responder: Wire) -> bytes:
    return lines(
        "offer",
        *pick(initiator, "protocol suite origin"),
        *pick(request, "connection_id channel_id"),
        *(initiator["visitor_id"], request["key_id"], hashed(fingerprint(initiator))),
        *(responder["visitor_id"], request["peer_key_id"], hashed(fingerprint(responder))),
        request["expires_at"],
    )


def acceptance(request: Wire, offered: bytes) -> bytes:
    return lines("acceptance", *pick(request, "connection_id channel_id key_id peer_key_id"), hashed(offered))


def envelope_header(message: Wire) -> bytes:
    return lines(
        "header",
        *pick(message, "protocol suite origin connection_id channel_id round_no message_id"),
        *pick(message, "sender_id recipient_id sender_key_id recipient_key_id sent_at expires_at"),
    )


def envelope(message: Wire) -> bytes:
    return lines("envelope", hashed(envelope_header(message)), message["ciphertext"])


def envelope_digest(message: Wire) -> bytes:
    return lines("envelope-digest", hashed(envelope(message)), message["signature"])


def acknowledgement(request: Wire, message: Wire) -> bytes:
    values = pick(request, "connection_id channel_id key_id message_id")
    return lines("acknowledgement", *values, hashed(envelope_digest(message)))


def sealed_payload(message: Wire, text: str) -> bytes:
    return canonical({"header_sha256": hashed(envelope_header(message)), "text": text})


def payload_binds(payload: bytes, message: Wire) -> bool:
    try:
        content = parse(payload.decode())
    except UnicodeDecodeError as error:
        raise Reject("the payload is not UTF-8") from error
    return isinstance(content, dict) and content.get("header_sha256") == hashed(envelope_header(message))
