import { fileURLToPath } from "node:url";
import type { HarEntry } from "../../fixtures/har.js";
import type { Client } from "../../fixtures/plaza/client.js";
import { FIXTURE_PROFILE } from "../../fixtures/plaza/profile.js";
import { workload } from "../../fixtures/plaza/workload.js";
import type {
  Bundle,
  Context,
  Envelope,
  Offer,
  SignedKind,
} from "../../verifier/contracts/plaza/constructions/artifacts.js";
import { Transcripts } from "../../verifier/contracts/plaza/constructions/transcripts.js";
import type { PrivateRequest } from "../../verifier/contracts/plaza/schemas/request.schema.js";
import { fast } from "../../verifier/crypto/fast.js";
import type { Flaw, Signature, Specimen, Subject } from "./subject.js";

/** Works out what each request signs, from the requests before it. */
class Signatures {
  private readonly transcripts = new Transcripts(fast, FIXTURE_PROFILE);
  private readonly bundles = new Map<string, Bundle>();
  private readonly offers = new Map<string, Offer>();
  private readonly envelopes = new Map<string, Envelope>();

  of(request: PrivateRequest): Signature[] {
    switch (request.operation) {
      case "private_key_publish": {
        const { bundle } = request;
        this.bundles.set(bundle.key_id, bundle);
        return this.over("key_proof", {}, bundle.proof_signature, bundle.key_id);
      }
      case "private_channel_offer":
        this.offers.set(request.channel_id, request);
        return this.over("offer", { offer: request }, request.signature, request.key_id, request.peer_key_id);
      case "private_channel_accept": {
        const context = { acceptance: request, offer: this.offers.get(request.channel_id) };
        return this.over("acceptance", context, request.signature, request.key_id, request.peer_key_id);
      }
      case "private_send": {
        const { envelope } = request;
        this.envelopes.set(envelope.message_id, envelope);
        return this.over("envelope", { envelope }, envelope.signature, envelope.sender_key_id);
      }
      case "private_ack": {
        const context = { acknowledgement: request, envelope: this.envelopes.get(request.message_id) };
        return this.over("acknowledgement", context, request.signature, request.key_id);
      }
      default:
        return [];
    }
  }

  private over(kind: SignedKind, own: Context, signature: string, key: string, peerKey = ""): Signature[] {
    const signer = this.bundles.get(key);
    const message = this.transcripts.render(kind, { ...own, signer, peer: this.bundles.get(peerKey) });
    if (!signer || !message) throw new Error(`the traffic lacks part of a transcript: ${kind}`);
    const publicKey = Buffer.from(signer.signing_public_key.x, "base64url");
    return [{ publicKey, message, signature: Buffer.from(signature, "base64url") }];
  }
}

async function* specimensOf(entries: AsyncIterable<HarEntry>): AsyncGenerator<Specimen> {
  const signatures = new Signatures();
  for await (const entry of entries) {
    const request = JSON.parse(entry.request.postData?.text ?? "{}") as PrivateRequest;
    // A retry is opened again, so each send counts.
    const sealed = request.operation === "private_send" ? entry.startedDateTime : undefined;
    yield { entry, signatures: signatures.of(request), sealed };
  }
}

/** The clients come in pairs. The one mistake is to sign with the peer's key. */
function spoil(clients: readonly Client[], flaw: Flaw): void {
  const seeds = clients.map(({ pins }) => Buffer.from(pins.device.signingSeed));
  for (const [index, client] of clients.entries()) {
    const [seal, { signingSeed }] = [client.seal.bind(client), client.pins.device];
    if (flaw === "seals")
      client.seal = (text) => seal(text, {}, { recipientKey: fast.sha256("another key") });
    else signingSeed.set(flaw === "no cause" ? signingSeed.toReversed() : seeds[index ^ 1]!);
  }
}

export const plaza: Subject = {
  name: "plaza",
  unit: "channel",
  flags: ["--profile", fileURLToPath(new URL("../../fixtures/plaza/profile.yaml", import.meta.url))],
  signatureClauses: [
    "plaza.bundle.proof",
    "plaza.channel.offer-signature",
    "plaza.channel.acceptance-signature",
    "plaza.envelope.signature",
    "plaza.ack.signature",
  ],
  openingClause: "plaza.seal.opens",
  async traffic(channels, flaw) {
    const defects = new Set(["envelope-signature-unchecked", "ack-signature-unchecked"] as const);
    const { x25519, stage, entries } = await workload(Infinity, channels, flaw && { defects });
    if (flaw) spoil(stage.cast.slice(-2 * channels).slice(2), flaw);
    return { keys: { x25519 }, specimens: specimensOf(entries) };
  },
};
