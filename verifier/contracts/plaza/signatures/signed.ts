// Finds the signed artifacts of a call, and enters what they may draw on in the directory.
import { pointerTo, type Member } from "../../../base/members.js";
import { formatTime, parseTime } from "../../../base/time.js";
import type { Submission } from "../../../contract.js";
import type { Context, Envelope, SignedKind } from "../constructions/artifacts.js";
import type { Call } from "../wire/call.js";
import type { ChannelReport } from "../wire/reports.js";
import { contentOfArtifact, idOf, isSignature } from "../wire/shapes.js";
import type { Directory, KeptEnvelope } from "./directory.js";

export interface Signed extends Submission {
  readonly kind: SignedKind;
  readonly signature: string;
  /** The artifact alone. */
  readonly own: Context;
  /** Equal for the same artifact. */
  readonly content: string;
  readonly pointer: string;
  /** `reply`: the relay served it. `report`: we put it together from the relay's description of a channel. */
  readonly source: "request" | "reply" | "report";
}

type Part = "offer" | "acceptance" | "acknowledgement";

const FLAT_REQUESTS = new Map<string | undefined, readonly [Part, readonly string[]]>([
  ["private_channel_offer", ["offer", ["key_id", "peer_key_id", "request_key", "expires_at"]]],
  ["private_channel_accept", ["acceptance", ["key_id", "peer_key_id"]]],
  ["private_ack", ["acknowledgement", ["key_id", "message_id"]]],
]);

export class SignedFinder {
  constructor(
    private readonly directory: Directory,
    private readonly keep: (envelope: Envelope) => KeptEnvelope,
    private readonly takes: (signature: unknown) => signature is string = isSignature,
  ) {}

  /** Those of the request, and those of the reply that are new. */
  find(call: Call): Signed[] {
    const signed: Signed[] = [];
    const add = (
      kind: SignedKind,
      own: Context,
      signature: unknown,
      member: Member,
      content: string,
      source: Signed["source"],
    ): void => {
      if (!this.takes(signature)) return;
      const { at, caller, handling } = call.asWritten;
      signed.push({
        at,
        caller,
        handling,
        kind,
        own,
        signature,
        pointer: pointerTo(member),
        content,
        source,
      });
    };
    const { bundles, envelopes } = this.directory;
    for (const found of call.sentBundle ? [call.sentBundle, ...call.servedBundles] : call.servedBundles) {
      const { value, content, member } = found;
      const source = found === call.sentBundle ? "request" : "reply";
      const isRefused = source === "request" && call.exchange !== undefined && call.effect === "none";
      const isNew = !isRefused && bundles.add(value.key_id, content, source === "request", () => value);
      if (isNew || source === "request")
        add("key_proof", { signer: value }, value.proof_signature, member, content, source);
    }
    const carried = call.sentEnvelope ? [call.sentEnvelope] : [];
    for (const { envelope, content, member } of call.page?.deliveries ?? [])
      if (envelope && content) carried.push({ value: envelope, content, member });
    for (const found of carried) {
      const { value, content, member } = found;
      const source = found === call.sentEnvelope ? "request" : "reply";
      // An acknowledgement answers to the envelope as it was delivered, so that counts as first-hand too.
      const isNew = envelopes.add(value.message_id, content, true, () => this.keep(value));
      if (isNew || source === "request")
        add("envelope", { envelope: value }, value.signature, member, content, source);
    }
    const flat = this.flatArtifact(call);
    if (flat && call.body) {
      const [part, value] = flat;
      // Nothing keeps or serves an acknowledgement, so hashing each would be wasted.
      const content = part === "acknowledgement" ? Object.values(value).join(" ") : contentOfArtifact(value);
      if (part === "offer" && call.effect !== "none")
        this.directory.offers.add(value["channel_id"], content, true, () => value);
      add(part, { [part]: value }, value["signature"], call.body, content, "request");
    }
    for (const report of call.channels) this.noteReport(call, report);
    if (this.directory.shownActive.size === 0) return signed;
    // A file may list the description before the offer.
    for (const id of [flat?.[1]["channel_id"], ...call.channels.map((report) => report.id)])
      signed.push(...this.shownAcceptance(idOf(id)));
    return signed;
  }

  /** One side's capture shows the other's acceptance only in a description of the channel. */
  private shownAcceptance(channel: string | undefined): Signed[] {
    const shown = this.directory.shownActive.get(channel);
    const offer = this.directory.offers.of(channel)[0]?.value;
    if (!shown || !offer) return [];
    this.directory.shownActive.delete(channel);
    const { signatures, ...place } = shown;
    const [signature, ...more] = signatures.filter((each) => each !== offer.signature);
    if (signature === undefined || more.length > 0 || !this.takes(signature)) return [];
    const { connection_id, channel_id, key_id, peer_key_id } = offer;
    const acceptance = { connection_id, channel_id, key_id: peer_key_id, peer_key_id: key_id, signature };
    const content = contentOfArtifact(acceptance);
    return [{ ...place, kind: "acceptance", own: { acceptance }, signature, content, source: "report" }];
  }

  private flatArtifact({ operation, body }: Call): [Part, Record<string, string>] | undefined {
    const request = FLAT_REQUESTS.get(operation);
    if (!request) return undefined;
    const [part, names] = request;
    const artifact: Record<string, string> = {};
    for (const name of ["connection_id", "channel_id", ...names, "signature"]) {
      const value = body?.value[name];
      if (typeof value !== "string") return undefined;
      artifact[name] = value;
    }
    return [part, artifact];
  }

  /** One side's capture shows the other's offer only in a description of the channel. */
  private noteReport(call: Call, report: ChannelReport): void {
    const { id, expiresAt, expiries, requestKey } = report;
    const offer = this.directory.offers.of(id)[0]?.value;
    const own = call.member("signature")?.value;
    const signatures = [...new Set(report.signatures)].filter((each) => each !== own);
    if (report.phase === "active" && signatures.length > 0) {
      const { at, caller, handling } = call.asWritten;
      const pointer = pointerTo(report.member);
      this.directory.shownActive.set(idOf(id), { at, caller, handling, pointer, signatures });
    }
    const shown = expiresAt?.value;
    if (typeof shown === "string" && shown !== offer?.expires_at)
      this.directory.reportedExpiries.add(id, shown, false, () => shown);
    if (offer || typeof expiresAt?.value !== "string") return;
    const signature = signatures.length === 1 ? signatures[0] : undefined;
    // A relay may respell the time that was signed, most often from JavaScript's spelling.
    const usual = formatTime(parseTime(expiresAt.value) as number);
    for (const expires_at of new Set([usual, ...expiries])) {
      const described = { request_key: requestKey, expires_at, signature };
      this.directory.reportedOffers.add(id, contentOfArtifact(described), false, () => described);
    }
  }
}
