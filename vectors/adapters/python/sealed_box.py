"""libsodium's sealed box, with the values that it keeps to itself worked out beside it."""

from hashlib import blake2b

from nacl import bindings as sodium
from nacl.exceptions import CryptoError

from op import Input, Op, Reject, Steps, sized


def box_steps(secret: bytes, other_public: bytes, ephemeral_public: bytes, recipient_public: bytes) -> Steps:
    return {
        "shared_secret": sodium.crypto_scalarmult(secret, other_public),
        "box_key": sodium.crypto_box_beforenm(other_public, secret),
        "nonce": blake2b(ephemeral_public + recipient_public, digest_size=24).digest(),
    }


def seal(given: Input) -> Steps:
    """Real code calls crypto_box_seal, which picks its own ephemeral key and so fits no fixed vector."""
    recipient = sized(bytes.fromhex(given["public_key"]), 32, "the key")
    secret = sized(bytes.fromhex(given["ephemeral_secret"]), 32, "the ephemeral secret")
    ephemeral = sodium.crypto_scalarmult_base(secret)
    try:
        steps = box_steps(secret, recipient, ephemeral, recipient)
    except CryptoError as error:
        raise Reject("the key has small order") from error
    sealed = sodium.crypto_box(bytes.fromhex(given["plaintext"]), steps["nonce"], recipient, secret)
    return {"ephemeral_public_key": ephemeral, **steps, "box": ephemeral + sealed}


def open_box(secret: bytes, box: bytes) -> Steps:
    recipient = sodium.crypto_scalarmult_base(sized(secret, 32, "the secret key"))
    try:
        plaintext = sodium.crypto_box_seal_open(box, recipient, secret)
    except CryptoError as error:
        raise Reject("the box does not open") from error
    ephemeral = box[:32]
    return {
        "public_key": recipient,
        **box_steps(secret, ephemeral, ephemeral, recipient),
        "plaintext": plaintext,
    }


OPS: dict[str, Op] = {
    "box-seal": seal,
    "box-open": lambda given: open_box(bytes.fromhex(given["secret_key"]), bytes.fromhex(given["box"])),
}
