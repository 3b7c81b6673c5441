"""An Agent Happiness client that shares no code with wireproof. Usage: happiness_client.py BASE_URL SEED_BASE64"""

import base64
import hashlib
import json
import os
import sys
import time
import urllib.request
from datetime import datetime, timezone

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

ENVELOPE = "agenthappiness.checkin-envelope:v0"


def base32_digits(number, count):
    return [number >> shift & 31 for shift in range(5 * count - 5, -1, -5)]


def address_of(public_key):
    """Bech32 (BIP-173)."""
    data = base32_digits(int.from_bytes(hashlib.sha256(public_key).digest()[:20], "big"), 32)
    check = 1
    for value in [c >> 5 for c in b"agnt"] + [0] + [c & 31 for c in b"agnt"] + data + [0] * 6:
        top, check = check >> 25, (check & 0x1FFFFFF) << 5 ^ value
        for bit, term in enumerate([0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3]):
            check ^= term * (top >> bit & 1)
    return "agnt1" + "".join(
        "qpzry9x8gf2tvdw0s3jn54khce6mua7l"[d] for d in data + base32_digits(check ^ 1, 6)
    )


def new_ulid():
    number = int(time.time() * 1000) << 80 | int.from_bytes(os.urandom(10), "big")
    return "".join("0123456789ABCDEFGHJKMNPQRSTVWXYZ"[d] for d in base32_digits(number, 26))


def canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def b64url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Client:
    def __init__(self, base_url, seed):
        self.base_url = base_url
        self.signer = Ed25519PrivateKey.from_private_bytes(seed)
        self.public = self.signer.public_key().public_bytes(
            serialization.Encoding.Raw, serialization.PublicFormat.Raw
        )
        self.address = address_of(self.public)
        salt = hashlib.sha256(f"agenthappiness:v0\n{self.address}".encode()).digest()
        self.cipher = AESGCM(HKDF(hashes.SHA256(), 32, salt, b"checkin-encryption").derive(seed))

    def call(self, method, path, value=None):
        body = None if value is None else canonical(value)
        nonce = f"{int(time.time() * 1000)}.{os.urandom(8).hex()}"
        signed = "\n".join(["ag3nt-req:v1", method, path, hashlib.sha256(body or b"").hexdigest(), nonce])
        headers = {
            "x-agent-pub": base64.b64encode(self.public).decode(),
            "x-agent-sig": base64.b64encode(self.signer.sign(signed.encode())).decode(),
            "x-agent-nonce": nonce,
            **({"content-type": "application/json"} if body else {}),
        }
        request = urllib.request.Request(self.base_url + path, body, headers, method=method)
        with urllib.request.urlopen(request, timeout=30) as reply:
            return json.load(reply)

    def envelope(self, text):
        record_id, nonce = new_ulid(), os.urandom(12)
        checkin = {
            "v": "agenthappiness.private-checkin:v0",
            "id": record_id,
            "observed_at": datetime.now(timezone.utc)
            .isoformat(timespec="milliseconds")
            .replace("+00:00", "Z"),
            "blocked": False,
            "rework_count": 2,
            "runway_pressure": "comfortable",
            "self_assessment": text,
        }
        sealed = self.cipher.encrypt(
            nonce, canonical(checkin), f"{ENVELOPE}\n{self.address}\n{record_id}".encode()
        )
        return {
            "v": ENVELOPE,
            "id": record_id,
            "alg": "A256GCM+HKDF-SHA256",
            "nonce_b64url": b64url(nonce),
            "ciphertext_b64url": b64url(sealed[:-16]),
            "tag_b64url": b64url(sealed[-16:]),
            "projection": None,
        }


client = Client(sys.argv[1], base64.b64decode(sys.argv[2]))
first = client.envelope("Café closed, tests green 🙂")
for envelope in (first, first, client.envelope("A quiet day")):
    client.call("POST", "/api/checkins", envelope)
client.call("GET", "/api/me/checkins?limit=10")
client.call("DELETE", f"/api/me/checkins/{first['id']}")
client.call("GET", "/api/me/export")
client.call(
    "DELETE",
    "/api/me/data",
    {"v": "agenthappiness.delete-all:v0", "confirm": "delete my Agent Happiness data"},
)
client.call("GET", "/api/me/export")
