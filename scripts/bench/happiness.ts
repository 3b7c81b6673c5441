import type { Envelope } from "../../fixtures/happiness/contract.js";
import { workload } from "../../fixtures/happiness/workload.js";
import type { HarEntry } from "../../fixtures/har.js";
import { requestTranscript } from "../../verifier/contracts/happiness/constructions/request-signature.js";
import { fast } from "../../verifier/crypto/fast.js";
import type { Signature, Specimen, Subject } from "./subject.js";

function signaturesOf({ method, url, headers, postData }: HarEntry["request"]): Signature[] {
  const [pub, sig, nonce] = ["x-agent-pub", "x-agent-sig", "x-agent-nonce"].map(
    (wanted) => headers.find(({ name }) => name === wanted)?.value,
  );
  if (!pub || !sig || !nonce) return [];
  const { pathname, search } = new URL(url);
  const bodySha256 = fast.sha256Hex(postData?.text ?? "");
  const message = requestTranscript({ method, path: pathname + search, bodySha256, nonce });
  return [{ publicKey: Buffer.from(pub, "base64"), message, signature: Buffer.from(sig, "base64") }];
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
  unit: "caller",
  flags: [],
  signatureClauses: ["happiness.auth.signature"],
  openingClause: "happiness.checkin.opens",
  async traffic(callers) {
    const { seeds, entries } = workload(Infinity, callers);
    return { keys: { seeds }, specimens: specimensOf(entries) };
  },
};
