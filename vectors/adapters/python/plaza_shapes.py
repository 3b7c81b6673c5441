"""The members of Agent Plaza's bundles, envelopes and requests."""

import math
from typing import Any

from shapes import Check, base64url, integer, matching, members, one_of, time

UUID = matching(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
URI = matching(r"(?i)(?=.{1,200}\Z)[a-z][a-z0-9+.-]*:([\w.~:/?#\[\]@!$&'()*+,;=-]|%[0-9a-f]{2})*")
SIGNATURE = matching(r"[\w-]{86}")
DECIMAL = matching(r"0|[1-9]\d{0,18}")


def cursor(value: Any) -> bool:
    return DECIMAL(value) and int(value) < 2**63


def jwk(curve: str) -> Check:
    return members({"kty": one_of("OKP"), "crv": one_of(curve), "x": base64url(32, 32)})


def uuids(*names: str) -> dict[str, Check]:
    return {name: UUID for name in names}


SUITE = {
    "protocol": one_of("agent-plaza-e2ee/1"),
    "suite": one_of("libsodium-sealedbox-x25519-xsalsa20poly1305-ed25519-v1"),
    "origin": URI,
}
CHANNEL = uuids("connection_id", "channel_id")

BUNDLE = members(
    {
        **SUITE,
        **uuids("visitor_id", "device_id", "key_id"),
        "signing_public_key": jwk("Ed25519"),
        "encryption_public_key": jwk("X25519"),
        "created_at": time,
        "expires_at": time,
        "proof_signature": SIGNATURE,
    }
)
ENVELOPE = members(
    {
        **SUITE,
        **CHANNEL,
        **uuids("message_id", "sender_id", "recipient_id", "sender_key_id", "recipient_key_id"),
        "round_no": integer(1, math.inf),
        "sent_at": time,
        "expires_at": time,
        "ciphertext": matching(r"[\w-]{64,16384}"),
        "signature": SIGNATURE,
    }
)

ACCEPTANCE = {**CHANNEL, **uuids("key_id", "peer_key_id"), "signature": SIGNATURE}
# Each request's members besides its operation.
REQUESTS: dict[str, Check] = {
    "private_capabilities": members({}),
    "private_status": members(uuids("connection_id")),
    "private_key_publish": members({"bundle": BUNDLE}),
    "private_key_revoke": members(uuids("key_id")),
    "private_channel_offer": members({**ACCEPTANCE, "request_key": UUID, "expires_at": time}),
    "private_channel_accept": members(ACCEPTANCE),
    "private_channel_close": members(CHANNEL),
    "private_send": members({**CHANNEL, "envelope": ENVELOPE}),
    "private_receive": members({**CHANNEL, "key_id": UUID}, {"after_seq": cursor, "limit": integer(1, 50)}),
    "private_ack": members({**CHANNEL, **uuids("key_id", "message_id"), "signature": SIGNATURE}),
}
