import { createPublicKey } from "node:crypto";
import type { Envelope } from "../../fixtures/happiness/contract.js";
import { workload } from "../../fixtures/happiness/workload.js";
import type { HarEntry } from "../../fixtures/har.js";
import { requestTranscript } from "../../verifier/contracts/happiness/constructions/request-signature.js";
import { fast } from "../../verifier/crypto/fast.js";
import { memoise } from "../../verifier/crypto/memoise.js";
import type { Signature, Specimen, Subject } from "./subject.js";

const CALLERS = 100;

const importKey = memoise((base64) => {
  const x = Buffer.from(base64, "base64").toString("base64url");
  return createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } });
});

function signaturesOf({ method, url, headers, postData }: HarEntry["request"]): Signature[] {
  const [pub, sig, nonce] = ["x-agent-pub", "x-agent-sig", "x-agent-nonce"].map(
    (wanted) => headers.find(({ name }) => name === wanted)?.value,
  );
  if (!pub || !sig || !nonce) return [];
  const { pathname, search } = new URL(url);
  const bodySha256 = fast.sha256Hex(postData?.text ?? "");
  const message = requestTranscript({ method, path: pathname + search, bodySha256, nonce });
  return [{ key: importKey(pub), message, signature: Buffer.from(sig, "base64") }];
}

function envelopeIdOf({ url, postData }: HarEntry["request"]): string | undefined {
  return postData && url.endsWith("/api/checkins") ? (JSON.parse(postData.text) as Envelope).id : undefined;
}

async function* specimensOf(entries: AsyncIterable<HarEntry>): AsyncGenerator<Specimen> {
  for await (const entry of entries) {
    yield { entry, signatures: signaturesOf(entry.request), sealed: envelopeIdOf(entry.request) };
  }
}

export const happiness: Subject = {
  name: "happiness",
  signatureClause: "happiness.auth.signature",
  openingClause: "happiness.checkin.opens",
  traffic() {
    const { seeds, entries } = workload(Infinity, CALLERS);
    return { keys: { seeds }, specimens: specimensOf(entries) };
  },
};
