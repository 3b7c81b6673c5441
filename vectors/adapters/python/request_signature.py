"""The ag3nt-req:v1 request signature."""

from hashlib import sha256

from address import address_of
from ed25519 import public_key_of, sign, verifies
from op import Input, Op, Reject, Steps, require
from spelling import from_base64, to_base64


def signed_bytes(given: Input, path: str, nonce: str) -> Steps:
    body_hash = sha256(bytes.fromhex(given["body"])).digest()
    lines = ["ag3nt-req:v1", given["method"].upper(), path, body_hash.hex(), nonce]
    return {"body_sha256": body_hash, "transcript": "\n".join(lines).encode()}


def address(given: Input) -> Steps:
    public_key = bytes.fromhex(given["public_key"])
    return {"key_hash": sha256(public_key).digest(), "address": address_of(public_key)}


def sign_request(given: Input) -> Steps:
    seed = bytes.fromhex(given["seed"])
    public_key = public_key_of(seed)
    steps = signed_bytes(given, given["path"], given["nonce"])
    signature = sign(seed, steps["transcript"])
    headers = {
        "x-agent-pub": to_base64(public_key),
        "x-agent-sig": to_base64(signature),
        "x-agent-nonce": given["nonce"],
    }
    return {"public_key": public_key, **steps, "signature": signature, "headers": headers}


def verify_request(given: Input) -> Steps:
    headers = given["headers"]
    for name in ("x-agent-pub", "x-agent-sig", "x-agent-nonce"):
        require(headers.get(name), f"{name} is missing")
    public_key, signature = from_base64(headers["x-agent-pub"]), from_base64(headers["x-agent-sig"])
    # A client may sign the query or leave it out.
    for path in (given["path"], given["path"].partition("?")[0]):
        steps = signed_bytes(given, path, headers["x-agent-nonce"])
        if verifies(public_key, steps["transcript"], signature):
            return {**steps, "address": address_of(public_key)}
    raise Reject("the signature is wrong")


OPS: dict[str, Op] = {"address": address, "request-sign": sign_request, "request-verify": verify_request}
