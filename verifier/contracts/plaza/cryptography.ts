import type { Audit } from "../../core/contract.js";
import { isUndecided } from "../../core/outcome.js";
import { inTurn, type Deferred } from "../../core/verify-ahead.js";
import { requireSmallPlaintext } from "../../formats/body.js";
import { sharedTexts } from "../../base/memoise.js";
import type { PlazaProfile } from "../../settings/profile.js";
import type { Settings } from "../settings.js";
import type { Envelope, SignedKind } from "./constructions/artifacts.js";
import { Transcripts } from "./constructions/transcripts.js";
import { eachLayout } from "./rules/bindings.js";
import { eachDigest, eachPayload, eachSeal, eachSignature, type Seal } from "./scopes.js";
import { messageTexts } from "./seals/message-text.js";
import { Unsealer, type Opened } from "./seals/unsealer.js";
import {
  LAYOUT_MISSING,
  LAYOUT_UNCONFIRMED,
  SignatureChecker,
  type Verification,
} from "./signatures/checker.js";
import { DigestChecker } from "./signatures/digests.js";
import type { Directory, KeptEnvelope, Reading } from "./signatures/directory.js";
import { SignedFinder, type Signed } from "./signatures/signed.js";
import type { Call } from "./wire/call.js";
import { idOf } from "./wire/shapes.js";

/** Those that are the same all through a channel. */
const RECURRING_MEMBERS = [
  "protocol",
  "suite",
  "origin",
  "connection_id",
  "channel_id",
  "sender_id",
  "recipient_id",
  "sender_key_id",
  "recipient_key_id",
] as const;

/** What was both sent and served is judged as it was sent. */
function withoutServedCopies<Entry extends readonly [Signed, ...unknown[]]>(
  entries: readonly Entry[],
): Entry[] {
  const requested = new Set(entries.flatMap(([each]) => (each.source === "request" ? each.content : [])));
  return entries.filter(([each]) => each.source === "request" || !requested.has(each.content));
}

/** Carries each signature, digest and seal to its rules: at once if it checks out, and otherwise at the end. */
export class Cryptography {
  readonly unsealer: Unsealer;
  /** What the opened envelopes said. */
  readonly texts = new Set<string>();
  private readonly transcripts: Transcripts;
  private readonly signatures: SignatureChecker;
  private readonly digests: DigestChecker;
  private readonly layoutsJudged = new Set<SignedKind>();
  private readonly acceptances = new Set<string>();
  private readonly unbound: Seal[] = [];
  private readonly waiting: (readonly [Signed, Directory])[] = [];
  /** Envelopes whose signature is judged, and whose recipient's bundle may come later. */
  private readonly unopened: (readonly [Signed, Directory, Verification])[] = [];
  private readonly shared = sharedTexts();
  private somePayloadBinds = false;
  private isSettled = false;

  constructor(
    private readonly context: Audit,
    { keys }: Settings,
    profile: PlazaProfile,
  ) {
    const { crypto } = context;
    this.transcripts = new Transcripts(crypto, profile);
    this.signatures = new SignatureChecker(crypto, this.transcripts);
    this.digests = new DigestChecker(crypto, this.transcripts, profile);
    this.unsealer = new Unsealer(crypto, keys.x25519);
  }

  /** Judges the call's digests, and starts its verifications. The step that it yields judges those. */
  prepare(call: Call, directory: Directory): Promise<Deferred> | Deferred {
    const found = this.find(call, directory);
    this.judgeDigests(call, directory);
    return inTurn(found.map((signed) => this.start(signed, directory)));
  }

  /** A bare document's checks all wait, since the bundle that it needs may be the next input. */
  hold(call: Call, directory: Directory): void {
    for (const signed of this.find(call, directory)) this.waiting.push([signed, directory]);
    this.judgeDigests(call, directory);
  }

  settle(): void {
    if (this.isSettled) return;
    this.isSettled = true;
    const ledger = this.context;
    const waiting = withoutServedCopies(this.waiting);
    const verifications = this.signatures.settle(waiting);
    for (const [index, [signed, directory]] of waiting.entries()) {
      const verification = verifications[index] as Verification;
      this.judge(signed, verification);
      if (signed.kind === "envelope") this.unopened.push([signed, directory, verification]);
    }
    for (const each of withoutServedCopies(this.unopened)) this.unseal(...each);
    for (const check of this.digests.settle()) ledger.judge(eachDigest, check);
    const isKnown =
      this.somePayloadBinds ||
      (this.transcripts.has("sealed_payload") && this.signatures.isConfirmed("envelope"));
    for (const seal of this.unbound)
      ledger.judge(eachPayload, { ...seal, bindsHeader: isKnown ? false : LAYOUT_UNCONFIRMED });
  }

  private judgeDigests(call: Call, directory: Directory): void {
    for (const check of this.digests.check(call, directory)) this.context.judge(eachDigest, check);
  }

  private find(call: Call, directory: Directory): Signed[] {
    const finder = new SignedFinder(directory, (envelope) => this.keep(envelope, directory));
    return finder.find(call).filter(({ kind, source, content }) => {
      const isRepeat = source === "report" && this.acceptances.has(content);
      if (kind === "acceptance") this.acceptances.add(content);
      return !isRepeat;
    });
  }

  /** Ciphertexts would fill memory, and an acknowledgement usually needs only their digest. */
  private keep(envelope: Envelope, directory: Directory): KeptEnvelope {
    const { transcripts } = this;
    if (!transcripts.has("acknowledgement") && !transcripts.has("envelope_digest")) return {};
    const context = directory.readingsOf("envelope", { envelope })[0]?.context ?? { envelope };
    const envelopeDigest = transcripts.hexDigest("envelope_digest", context);
    const isEnough =
      envelopeDigest &&
      !transcripts.acksNeedCiphertext &&
      transcripts.otherReadings("envelope_digest", context).length === 0;
    return isEnough ? { envelope: this.headerOf(envelope), envelopeDigest } : { envelope };
  }

  private headerOf(envelope: Envelope): Partial<Envelope> {
    const header: Record<string, unknown> = { ...envelope, ciphertext: undefined };
    for (const name of RECURRING_MEMBERS) header[name] = this.shared(envelope[name]);
    return header;
  }

  private start(signed: Signed, directory: Directory): Promise<Deferred> | Deferred {
    const [reading, verifies] = this.signatures.checkAhead(signed, directory);
    const step = (isVerified: boolean, opened?: Opened) => (): void =>
      this.route(signed, directory, isVerified ? reading : undefined, opened);
    if (!verifies) return step(false);
    const opens = signed.own.envelope && this.unsealer.openAhead(signed.own.envelope, directory);
    return opens ? Promise.all([verifies, opens]).then((both) => step(...both)) : verifies.then(step);
  }

  private route(signed: Signed, directory: Directory, verified?: Reading, opened?: Opened): void {
    const { kind, own } = signed;
    const verification = this.transcripts.has(kind)
      ? verified && this.signatures.noteVerified(signed, verified)
      : LAYOUT_MISSING;
    if (!verification) return void this.waiting.push([signed, directory]);
    // Only the seal waits, so that keys never change how a signature is judged.
    this.judge(signed, verification);
    if (kind !== "envelope") return;
    const lacksRecipient =
      this.unsealer.secrets.length > 0 && directory.bundles.of(own.envelope?.recipient_key_id).length === 0;
    if (lacksRecipient) this.unopened.push([signed, directory, verification]);
    else this.unseal(signed, directory, verification, opened);
  }

  private judge(signed: Signed, verification: Verification): void {
    const ledger = this.context;
    const { at, caller, kind, handling } = signed;
    ledger.judge(eachSignature, { at, caller, signed, verification });
    if (verification === "verified" && handling === "accepted" && !this.layoutsJudged.has(kind)) {
      this.layoutsJudged.add(kind);
      ledger.judge(eachLayout, { at, caller, handling, kind, transcripts: this.transcripts });
    }
  }

  private unseal(
    { at, own, pointer, caller: requester, source }: Signed,
    directory: Directory,
    verification: Verification,
    opened?: Opened,
  ): void {
    const ledger = this.context;
    const isSenders = source === "request" || verification === "verified";
    const envelope = own.envelope as Envelope;
    // A delivered copy that differs from another is the relay's doing.
    if (!isSenders && directory.envelopes.of(envelope.message_id).length > 1) return;
    const opening = this.unsealer.open(envelope, directory, opened);
    const caller = source === "request" ? requester : idOf(envelope.sender_id);
    const seal = { at, caller, pointer, isSenders, opening };
    ledger.judge(eachSeal, seal);
    if (!(opening instanceof Uint8Array)) {
      if (isUndecided(opening)) ledger.judge(eachPayload, { bindsHeader: opening, ...seal });
      return;
    }
    requireSmallPlaintext(opening, at);
    for (const text of messageTexts(opening, envelope)) this.texts.add(text);
    let binds = this.transcripts.payloadBindsHeader(opening, own);
    for (const { context } of binds ? [] : directory.readingsOf("envelope", own))
      binds ||= this.transcripts.payloadBindsHeader(opening, context) ?? binds;
    this.somePayloadBinds ||= binds === true;
    if (binds === false) this.unbound.push(seal);
    else ledger.judge(eachPayload, { bindsHeader: binds ?? LAYOUT_MISSING, ...seal });
  }
}
