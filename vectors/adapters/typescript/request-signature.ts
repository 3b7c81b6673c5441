// The ag3nt-req:v1 request signature, and the caller's address.
import { bech32 } from "@scure/base";
import { demand, type Ops, Reject, sized, type Steps } from "./op.js";
import { publicKeyOf, sha256, sign, verifies } from "./primitives.js";
import { type Bytes, decode, encode, fromHex, toHex, utf8 } from "./spelling.js";

type Request = { method: string; path: string; body: string; nonce: string };
type SignedRequest = Omit<Request, "nonce"> & { headers: Record<string, string> };

export async function addressOf(publicKey: Uint8Array): Promise<{ key_hash: Bytes; address: string }> {
  const key_hash = await sha256(sized(publicKey, 32, "the key"));
  return { key_hash, address: bech32.encode("agnt", bech32.toWords(key_hash.subarray(0, 20))) };
}

async function signedBytes(request: Request): Promise<{ body_sha256: Bytes; transcript: Bytes }> {
  const body_sha256 = await sha256(fromHex(request.body));
  const lines = [
    "ag3nt-req:v1",
    request.method.toUpperCase(),
    request.path,
    toHex(body_sha256),
    request.nonce,
  ];
  return { body_sha256, transcript: utf8(lines.join("\n")) };
}

async function signRequest({ seed, ...request }: Request & { seed: string }): Promise<Steps> {
  const public_key = publicKeyOf(fromHex(seed));
  const steps = await signedBytes(request);
  const signature = sign(fromHex(seed), steps.transcript);
  const headers = {
    "x-agent-pub": encode(public_key, "base64"),
    "x-agent-sig": encode(signature, "base64"),
    "x-agent-nonce": request.nonce,
  };
  return { public_key, ...steps, signature, headers };
}

async function verifyRequest({ headers, ...request }: SignedRequest): Promise<Steps> {
  const { "x-agent-pub": key, "x-agent-sig": signature, "x-agent-nonce": nonce } = headers;
  demand(key && signature && nonce, "a header is missing");
  const publicKey = decode(key, "base64");
  // A client may sign the query or leave it out.
  for (const path of [request.path, request.path.replace(/\?.*/s, "")]) {
    const steps = await signedBytes({ ...request, path, nonce });
    if (verifies(publicKey, steps.transcript, decode(signature, "base64"))) {
      return { ...steps, address: (await addressOf(publicKey)).address };
    }
  }
  throw new Reject("the signature is wrong");
}

export const requestOps: Ops = {
  address: ({ public_key }: { public_key: string }) => addressOf(fromHex(public_key)),
  "request-sign": signRequest,
  "request-verify": verifyRequest,
};
