"""Agent Happiness check-ins: the key, the envelope and the projection."""

from hashlib import sha256

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from address import address_of
from canonical import canonical, parse
from ed25519 import public_key_of
from op import Input, Op, Reject, Steps, sized
from spelling import from_base64url, to_base64url

ENVELOPE_VERSION = "agenthappiness.checkin-envelope:v0"
ALGORITHM = "A256GCM+HKDF-SHA256"


def derive_key(seed: bytes) -> Steps:
    address = address_of(public_key_of(seed))
    salt = sha256(f"agenthappiness:v0\n{address}".encode()).digest()
    key = HKDF(SHA256(), length=32, salt=salt, info=b"checkin-encryption").derive(seed)
    return {"address": address, "salt": salt, "key": key}


def aad_of(address: str, record_id: str) -> bytes:
    return f"{ENVELOPE_VERSION}\n{address}\n{record_id}".encode()


def checkin_key(given: Input) -> Steps:
    seed = bytes.fromhex(given["seed"])
    return {"public_key": public_key_of(seed), **derive_key(seed)}


def seal(given: Input) -> Steps:
    checkin = parse(given["json"])
    nonce = sized(bytes.fromhex(given["nonce"]), 12, "the nonce")
    steps = derive_key(bytes.fromhex(given["seed"]))
    aad, plaintext = aad_of(steps["address"], checkin["id"]), canonical(checkin)
    sealed = AESGCM(steps["key"]).encrypt(nonce, plaintext, aad)
    ciphertext, tag = sealed[:-16], sealed[-16:]
    envelope = {
        "v": ENVELOPE_VERSION,
        "id": checkin["id"],
        "alg": ALGORITHM,
        "nonce_b64url": to_base64url(nonce),
        "ciphertext_b64url": to_base64url(ciphertext),
        "tag_b64url": to_base64url(tag),
        "projection": None,
    }
    return dict(steps, aad=aad, plaintext=plaintext, ciphertext=ciphertext, tag=tag, envelope=envelope)


def open_envelope(given: Input) -> Steps:
    envelope = given["envelope"]
    nonce = sized(from_base64url(envelope["nonce_b64url"]), 12, "the nonce")
    tag = sized(from_base64url(envelope["tag_b64url"]), 16, "the tag")
    steps = derive_key(bytes.fromhex(given["seed"]))
    aad = aad_of(steps["address"], envelope["id"])
    try:
        plaintext = AESGCM(steps["key"]).decrypt(
            nonce, from_base64url(envelope["ciphertext_b64url"]) + tag, aad
        )
    except InvalidTag as error:
        raise Reject("decryption fails") from error
    return {**steps, "aad": aad, "plaintext": plaintext}


def project(given: Input) -> Steps:
    checkin = parse(given["json"])
    projection = {
        "blocked": checkin["blocked"],
        "rework_band": {0: "none", 1: "once"}.get(checkin["rework_count"], "repeated"),
        "runway_pressure": checkin["runway_pressure"],
    }
    return {"projection": projection}


def envelope_digest(given: Input) -> Steps:
    envelope = canonical(parse(given["json"]))
    return {"canonical": envelope, "digest": sha256(envelope).digest()}


OPS: dict[str, Op] = {
    "checkin-key": checkin_key,
    "checkin-aad": lambda given: {"aad": aad_of(given["address"], given["id"])},
    "checkin-seal": seal,
    "checkin-open": open_envelope,
    "projection": project,
    "envelope-digest": envelope_digest,
}
