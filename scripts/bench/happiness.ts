import type { Envelope } from "../../fixtures/happiness/contract.js";
import { workload } from "../../fixtures/happiness/workload.js";
import type { HarEntry } from "../../fixtures/har.js";
import { requestTranscript } from "../../verifier/contracts/happiness/constructions/request-signature.js";
import { toBase64, utf8 } from "../../verifier/crypto/encodings.js";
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

/** `seeds` are those of the callers who sign `ending` after each transcript, by public key. */
async function* specimensOf(
  entries: AsyncIterable<HarEntry>,
  seeds: ReadonlyMap<string, Buffer>,
  ending: string,
): AsyncGenerator<Specimen> {
  for await (const entry of entries) {
    const signatures = signaturesOf(entry.request);
    for (const { publicKey, message } of signatures) {
      const seed = seeds.get(toBase64(publicKey));
      const value = seed && toBase64(fast.ed25519Sign(seed, Buffer.concat([message, utf8(ending)])));
      if (value)
        Object.assign(
          entry.request.headers.find(({ name }) => name === "x-agent-sig")!,
          { value },
        );
    }
    yield { entry, signatures, sealed: envelopeIdOf(entry.request) };
  }
}

export const happiness: Subject = {
  name: "happiness",
  unit: "caller",
  flags: [],
  signatureClauses: ["happiness.auth.signature"],
  openingClause: "happiness.checkin.opens",
  async traffic(callers, flaw) {
    const { seeds, stage, entries } = workload(Infinity, callers);
    const flawed = flaw ? stage.cast.slice(1).map(({ identity }) => identity) : [];
    if (flaw === "seals") for (const { checkinKey } of flawed.splice(0)) checkinKey.reverse();
    const signers = new Map(flawed.map(({ publicKey, seed }) => [toBase64(publicKey), seed]));
    return {
      keys: { seeds },
      specimens: specimensOf(entries, signers, flaw === "no cause" ? "unheard of" : "\n"),
    };
  },
};
