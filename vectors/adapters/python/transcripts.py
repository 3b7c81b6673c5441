"""Agent Plaza's ops that sign, verify or hash a transcript. The input's `layouts` is ignored: see layout.py."""

from hashlib import sha256
from typing import Callable

import layout
from ed25519 import sign, verifies
from op import ACCEPTED, Input, Op, Steps, require
from sealed_box import open_box
from spelling import from_base64url


def digest(transcript: bytes) -> bytes:
    return sha256(transcript).digest()


def header_steps(given: Input) -> Steps:
    return {"header_digest": digest(layout.envelope_header(given["envelope"]))}


def key_proof_steps(given: Input) -> Steps:
    return {"transcript": layout.key_proof(given["signer"])}


def offer_steps(given: Input) -> Steps:
    return {
        "signer_fingerprint": digest(layout.fingerprint(given["signer"])),
        "peer_fingerprint": digest(layout.fingerprint(given["peer"])),
        "transcript": layout.offer(given["offer"], given["signer"], given["peer"]),
    }


def acceptance_steps(given: Input) -> Steps:
    offered = layout.offer(given["offer"], initiator=given["peer"], responder=given["signer"])
    return {"offer_digest": digest(offered), "transcript": layout.acceptance(given["acceptance"], offered)}


def message_steps(given: Input) -> Steps:
    return {**header_steps(given), "transcript": layout.envelope(given["envelope"])}


def acknowledgement_steps(given: Input) -> Steps:
    return {
        "envelope_digest": digest(layout.envelope_digest(given["envelope"])),
        "transcript": layout.acknowledgement(given["acknowledgement"], given["envelope"]),
    }


def signature_ops(name: str, steps_of: Op, subject: str, member: str = "signature") -> dict[str, Op]:
    def sign_subject(given: Input) -> Steps:
        steps = steps_of(given)
        return {**steps, "signature": sign(bytes.fromhex(given["seed"]), steps["transcript"])}

    def verify_subject(given: Input) -> Steps:
        steps = steps_of(given)
        public_key = from_base64url(given["signer"]["signing_public_key"]["x"])
        signature = from_base64url(given[subject][member])
        require(verifies(public_key, steps["transcript"], signature), "the signature is wrong")
        return {**steps, **ACCEPTED}

    return {f"{name}-sign": sign_subject, f"{name}-verify": verify_subject}


def digest_op(transcript_of: Callable[[Input], bytes]) -> Op:
    return lambda given: {"transcript": transcript_of(given), "digest": digest(transcript_of(given))}


def write_payload(given: Input) -> Steps:
    return {**header_steps(given), "payload": layout.sealed_payload(given["envelope"], given["text"])}


def open_message(given: Input) -> Steps:
    box = from_base64url(given["envelope"]["ciphertext"])
    payload = open_box(bytes.fromhex(given["secret_key"]), box)["plaintext"]
    require(layout.payload_binds(payload, given["envelope"]), "the payload belongs to another header")
    return {**header_steps(given), "payload": payload}


OPS: dict[str, Op] = {
    **signature_ops("key-proof", key_proof_steps, "signer", "proof_signature"),
    **signature_ops("offer", offer_steps, "offer"),
    **signature_ops("acceptance", acceptance_steps, "acceptance"),
    **signature_ops("message", message_steps, "envelope"),
    **signature_ops("acknowledgement", acknowledgement_steps, "acknowledgement"),
    "fingerprint": digest_op(lambda given: layout.fingerprint(given["signer"])),
    "offer-digest": digest_op(lambda given: layout.offer(given["offer"], given["signer"], given["peer"])),
    "message-header": digest_op(lambda given: layout.envelope_header(given["envelope"])),
    "message-digest": digest_op(lambda given: layout.envelope_digest(given["envelope"])),
    "message-payload": write_payload,
    "message-open": open_message,
}
