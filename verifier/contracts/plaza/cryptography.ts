// Carries each served artifact, signature, digest and seal to its rules: at once if it checks out, and otherwise at the end.
import { getOrCreate, lazy } from "../../base/collections.js";
import type { JsonObject, Member } from "../../base/members.js";
import { memoise } from "../../base/memoise.js";
import {
  deploymentOf,
  isUndecided,
  undeclared,
  type Audit,
  type Claim,
  type Exchange,
} from "../../contract.js";
import { mayBeCut } from "../common/reading/masks.js";
import { Needles, spellBytes, spellText } from "../common/reading/needles.js";
import { requireSmallPlaintext } from "../common/reading/plaintext.js";
import type { Envelope, SignedKind } from "./constructions/artifacts.js";
import { ORIGIN } from "./constructions/constants.js";
import { Transcripts } from "./constructions/transcripts.js";
import { TranscriptDiagnoses } from "./diagnosis/transcripts.js";
import { eachLayout } from "./rules/bindings.js";
import {
  eachDigest,
  eachPayload,
  eachRequestAgain,
  eachSeal,
  eachServed,
  eachSignature,
  type Seal,
} from "./scopes.js";
import { messageTexts } from "./seals/message-text.js";
import { Unsealer, type Opened } from "./seals/unsealer.js";
import type { PlazaSettings } from "./settings.js";
import {
  LAYOUT_MISSING,
  LAYOUT_UNCONFIRMED,
  SignatureChecker,
  type Verification,
  type Waiting,
} from "./signatures/checker.js";
import { DigestChecker } from "./signatures/digests.js";
import { Directory, type KeptEnvelope, type Reading } from "./signatures/directory.js";
import { SignedFinder, type Signed } from "./signatures/signed.js";
import type { Call } from "./wire/call.js";
import { asSigned } from "./wire/masks.js";
import { idOf } from "./wire/shapes.js";

/** Shorter text may be a stock phrase that was also said in an ordinary chat. */
const DISTINCTIVE_LENGTH = 24;

const SERVED_AS_SENT = undeclared({
  statement: "The relay served this envelope as its sender made it.",
  otherwise: "The relay changed it.",
  remedy: "Add the sender's capture, or a profile under which the envelope's signature can be checked.",
});

/** A client's mistake in an envelope's digest shows from its first acknowledgement, and only the ciphertext proves it. */
const KEPT_WHOLE = 100;

/** What was both sent and served is judged as it was sent. */
function withoutServedCopies<Entry extends readonly [Signed, ...unknown[]]>(
  entries: readonly Entry[],
): Entry[] {
  const requested = new Set(entries.flatMap(([each]) => (each.source === "request" ? each.content : [])));
  return entries.filter(([each]) => each.source === "request" || !requested.has(each.content));
}

function* spellings(texts: Iterable<string>): Generator<readonly [string[], isDistinctive: boolean]> {
  for (const text of texts) yield [spellText(text), text.length >= DISTINCTIVE_LENGTH];
}

export class Cryptography {
  /** A page held an envelope that the relay was not seen to take. */
  hasUnsentEnvelopes = false;
  private envelopesKept = 0;
  private readonly unsealer: Unsealer;
  /** By deployment. */
  private readonly directories = new Map<string, Directory>();
  /** What the opened envelopes said. */
  private readonly texts = new Set<string>();
  private readonly keyNeedles = lazy(
    () => new Needles(() => this.unsealer.secrets.map((secret) => [spellBytes(secret), true] as const)),
  );
  private readonly textNeedles = lazy(() => new Needles(() => spellings(this.texts)));
  private readonly transcripts: Transcripts;
  private readonly diagnoses: TranscriptDiagnoses;
  private readonly signatures: SignatureChecker;
  private readonly digests: DigestChecker;
  private readonly layoutsJudged = new Set<SignedKind>();
  /** While a kind's layout is unjudged: what verified though no reply said that it was taken, and what the relay served. */
  private readonly untaken: Signed[] = [];
  private readonly served = new Set<string | undefined>();
  private readonly acceptances = new Set<string>();
  private readonly unbound: Seal[] = [];
  private readonly waiting: Waiting[] = [];
  /** Envelopes whose signature is judged, and whose recipient's bundle may come later. */
  private readonly unopened: (readonly [Signed, Directory, Verification])[] = [];
  /** One copy of each text that is the same all through a channel. */
  private readonly shared = memoise((text) => text);
  private somePayloadBinds = false;

  constructor(
    private readonly audit: Pick<
      Audit,
      "crypto" | "scratch" | "judge" | "later" | "presumesGood" | "noteSignedBody"
    >,
    { keys, profile }: PlazaSettings,
  ) {
    const { crypto } = audit;
    this.transcripts = new Transcripts(crypto, profile);
    this.diagnoses = new TranscriptDiagnoses(this.transcripts);
    this.signatures = new SignatureChecker(crypto, audit.presumesGood, this.transcripts, this.diagnoses);
    this.digests = new DigestChecker(crypto, this.transcripts, this.diagnoses, profile);
    this.unsealer = new Unsealer(crypto, keys.x25519);
  }

  get hasKeys(): boolean {
    return this.unsealer.secrets.length > 0;
  }

  get hasUnusedKeys(): boolean {
    return this.hasKeys && !this.unsealer.wasUsed;
  }

  /** Judges what needs no signature, and starts the call's verifications. */
  prepare(call: Call): void {
    const directory = this.directoryOf(call);
    for (const signed of this.take(call, directory)) this.start(signed, directory);
  }

  /** A bare document's checks all wait, since the bundle that it needs may be the next input. */
  hold(call: Call): void {
    const directory = this.directoryOf(call);
    for (const signed of this.take(call, directory)) this.waiting.push([signed, directory]);
  }

  /** Call once, when every input has been read. */
  finish(): void {
    const { audit } = this;
    const waiting = withoutServedCopies(this.waiting);
    const verifications = this.signatures.settle(waiting);
    for (const [index, [signed, directory]] of waiting.entries()) {
      const verification = verifications[index] as Verification;
      this.judge(signed, verification);
      if (signed.kind === "envelope") this.unopened.push([signed, directory, verification]);
    }
    for (const signed of this.untaken) if (this.served.has(signed.content)) this.judgeLayout(signed);
    for (const each of withoutServedCopies(this.unopened)) this.unseal(...each);
    for (const check of this.digests.settle()) audit.judge(eachDigest, check);
    const isKnown =
      this.somePayloadBinds ||
      (this.transcripts.has("sealed_payload") && this.signatures.isConfirmed("envelope"));
    for (const seal of this.unbound)
      audit.judge(eachPayload, { ...seal, bindsHeader: isKnown ? false : LAYOUT_UNCONFIRMED });
  }

  /** With keys, each request is searched for them and for what the envelopes said. */
  secondLook(exchange: Exchange, caller: string | undefined): void {
    this.audit.judge(eachRequestAgain, {
      at: exchange.at,
      caller,
      exchange,
      keys: this.keyNeedles(),
      texts: this.textNeedles(),
    });
  }

  /** A document names no relay, so it joins the only one, if there is just one. */
  private directoryOf({ exchange }: Call): Directory {
    const [only = ORIGIN, other] = exchange ? [deploymentOf(exchange)] : this.directories.keys();
    return getOrCreate(this.directories, other ? ORIGIN : only, () => new Directory(this.audit.scratch));
  }

  private judgeServed(call: Call, { bundles, envelopes }: Directory): void {
    const { at, sentBundle, sentEnvelope } = call;
    const sent = sentBundle
      ? bundles.find(sentBundle.value.key_id, sentBundle.content)
      : sentEnvelope && envelopes.find(sentEnvelope.value.message_id, sentEnvelope.content);
    if (sent && call.succeeded) sent.wasTaken = true;
    for (const { value, member, content } of call.servedBundles) {
      this.noteServed("key_proof", content);
      // The echo of a published bundle is judged as its acceptance.
      if (content === sentBundle?.content) continue;
      const wasTaken = bundles.find(value.key_id, content)?.wasTaken ?? false;
      this.audit.judge(eachServed, {
        at,
        kind: "bundle",
        member: member as Member<JsonObject>,
        call,
        wasTaken,
      });
    }
    for (const { envelope, member, content } of call.page?.deliveries ?? []) {
      this.noteServed("envelope", content);
      const wasTaken = envelopes.find(envelope?.message_id, content)?.wasTaken ?? false;
      this.hasUnsentEnvelopes ||= !wasTaken;
      this.audit.judge(eachServed, { at, kind: "envelope", member, call, wasTaken });
    }
  }

  private noteServed(kind: SignedKind, content: string | undefined): void {
    if (!this.layoutsJudged.has(kind) && this.transcripts.has(kind)) this.served.add(content);
  }

  /** Enters the call in the directory, judges what it serves, and yields its signatures. */
  private take(call: Call, directory: Directory): Signed[] {
    const found = new SignedFinder(directory, (envelope) => this.keep(envelope, directory)).find(call);
    this.judgeServed(call, directory);
    for (const check of this.digests.check(call, directory)) this.audit.judge(eachDigest, check);
    return found.filter(({ kind, source, content }) => {
      if (source === "report") this.noteServed(kind, content);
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
      !mayBeCut(envelope.ciphertext) &&
      !transcripts.acksNeedCiphertext &&
      transcripts.otherReadings("envelope_digest", context).length === 0;
    if (!isEnough) return { envelope };
    return {
      envelope: this.envelopesKept++ < KEPT_WHOLE ? envelope : this.headerOf(envelope),
      envelopeDigest,
    };
  }

  private headerOf(envelope: Envelope): Partial<Envelope> {
    const { shared } = this;
    return {
      protocol: shared(envelope.protocol),
      suite: shared(envelope.suite),
      origin: shared(envelope.origin),
      connection_id: shared(envelope.connection_id),
      channel_id: shared(envelope.channel_id),
      round_no: envelope.round_no,
      message_id: envelope.message_id,
      sender_id: shared(envelope.sender_id),
      recipient_id: shared(envelope.recipient_id),
      sender_key_id: shared(envelope.sender_key_id),
      recipient_key_id: shared(envelope.recipient_key_id),
      sent_at: envelope.sent_at,
      expires_at: envelope.expires_at,
      signature: envelope.signature,
    };
  }

  private start(signed: Signed, directory: Directory): void {
    const [attempt, verifies] = this.signatures.checkAhead(signed, directory);
    const opens = verifies && signed.own.envelope && this.unsealer.openAhead(signed.own.envelope, directory);
    const route = (isVerified: boolean | undefined, opened?: Opened): void =>
      attempt && !isVerified
        ? void this.waiting.push([signed, directory, attempt])
        : this.route(signed, directory, attempt?.reading, opened);
    if (opens) this.audit.later(Promise.all([verifies, opens]), (both) => route(...both));
    else this.audit.later(verifies, route);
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
    const lacksRecipient = this.hasKeys && directory.bundles.of(own.envelope?.recipient_key_id).length === 0;
    if (lacksRecipient) this.unopened.push([signed, directory, verification]);
    else this.unseal(signed, directory, verification, opened);
  }

  private judge(signed: Signed, verification: Verification): void {
    const { at, caller, handling, kind, own, signature, pointer, content, source } = signed;
    this.audit.judge(eachSignature, {
      at,
      caller,
      handling,
      kind,
      own,
      signature,
      pointer,
      content,
      source,
      verification,
    });
    if (verification !== "verified") return;
    this.audit.noteSignedBody(at);
    if (handling === "accepted") this.judgeLayout(signed);
    else if (!this.layoutsJudged.has(kind)) this.untaken.push(signed);
  }

  /** Once for each kind, by a signature that verifies and that the relay took. */
  private judgeLayout({ at, caller, kind, pointer, source }: Signed): void {
    if (this.layoutsJudged.has(kind)) return;
    this.layoutsJudged.add(kind);
    const { transcripts } = this;
    this.audit.judge(eachLayout, { at, caller, handling: "accepted", kind, pointer, source, transcripts });
  }

  private unseal(
    { at, own, pointer, caller: requester, source }: Signed,
    directory: Directory,
    verification: Verification,
    opened?: Opened,
  ): void {
    const { audit } = this;
    const isRelaysWord = source !== "request" && verification !== "verified";
    const envelope = own.envelope as Envelope;
    // A delivered copy that differs from another is the relay's doing.
    if (isRelaysWord && directory.envelopes.of(envelope.message_id).length > 1) return;
    const opening = this.unsealer.open(envelope, directory, opened);
    const caller = source === "request" ? requester : idOf(envelope.sender_id);
    const isSenders = (): Claim | undefined =>
      isRelaysWord ? SERVED_AS_SENT : verification === "verified" ? undefined : asSigned(own);
    const seal = { at, caller, pointer, isSenders, opening };
    audit.judge(eachSeal, seal);
    if (!(opening instanceof Uint8Array)) {
      if (isUndecided(opening)) audit.judge(eachPayload, { bindsHeader: opening, ...seal });
      return;
    }
    requireSmallPlaintext(opening, at);
    for (const text of messageTexts(opening, envelope)) this.texts.add(text);
    let binds = this.transcripts.payloadBindsHeader(opening, own);
    for (const { context } of binds ? [] : directory.readingsOf("envelope", own))
      binds ||= this.transcripts.payloadBindsHeader(opening, context) ?? binds;
    this.somePayloadBinds ||= binds === true;
    const diagnose = (): string | undefined =>
      this.diagnoses.binding(directory.readingsOf("envelope", own).at(-1)?.context ?? own, opening);
    if (binds === false) this.unbound.push({ ...seal, diagnose });
    else audit.judge(eachPayload, { bindsHeader: binds ?? LAYOUT_MISSING, ...seal });
  }
}
