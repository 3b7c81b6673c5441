"""Answers each case on standard input with what libsodium makes of it. Bytes are hex; null is a refusal."""

import json
import sys

from nacl.exceptions import CryptoError
from nacl.public import PrivateKey, PublicKey, SealedBox
from nacl.signing import SigningKey, VerifyKey

OPERATIONS = {
    "box-key": lambda secret: bytes(PrivateKey(secret).public_key),
    "seal": lambda key, text: SealedBox(PublicKey(key)).encrypt(text),
    "open": lambda secret, box: SealedBox(PrivateKey(secret)).decrypt(box),
    "signing-key": lambda seed: bytes(SigningKey(seed).verify_key),
    "sign": lambda seed, text: SigningKey(seed).sign(text).signature,
    "verify": lambda key, text, signature: VerifyKey(key).verify(text, signature),
}


def answer(operation, *values):
    try:
        return OPERATIONS[operation](*map(bytes.fromhex, values)).hex()
    except CryptoError:
        return None


json.dump([answer(*case) for case in json.load(sys.stdin)], sys.stdout)
