"""Ed25519 from libsodium, which refuses the small-order and non-canonical points that others let through."""

from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey, VerifyKey

from op import sized


def public_key_of(seed: bytes) -> bytes:
    return bytes(SigningKey(sized(seed, 32, "the seed")).verify_key)


def sign(seed: bytes, message: bytes) -> bytes:
    return SigningKey(sized(seed, 32, "the seed")).sign(message).signature


def verifies(public_key: bytes, message: bytes, signature: bytes) -> bool:
    try:
        VerifyKey(sized(public_key, 32, "the key")).verify(message, sized(signature, 64, "the signature"))
    except BadSignatureError:
        return False
    return True
