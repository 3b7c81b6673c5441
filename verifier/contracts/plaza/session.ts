import { getOrCreate } from "../../core/collections.js";
import type { Audit, Outline } from "../../core/contract.js";
import type { Deferred } from "../../core/verify-ahead.js";
import type { BareDocument, Exchange } from "../../formats/exchange.js";
import { Needles, spellBytes, spellText } from "../../core/reading/needles.js";
import type { PlazaProfile } from "../../settings/profile.js";
import type { Settings } from "../settings.js";
import { ORIGIN } from "./constructions/constants.js";
import { Cryptography } from "./cryptography.js";
import { eachClientFile } from "./files/index.js";
import { noteCall } from "./state/note-call.js";
import { RelayFacts } from "./state/relay-facts.js";
import { Relay } from "./state/relay.js";
import { outlineOf } from "./outline.js";
import { eachCall, eachRelay, eachRequestAgain } from "./scopes.js";
import { Directory } from "./signatures/directory.js";
import { callOf, type Call } from "./wire/call.js";
import { Credentials } from "./wire/credentials.js";
import { callOfDocument, WIRE_KINDS } from "./wire/documents.js";
import { idOf } from "./wire/shapes.js";

/** Shorter text may be a stock phrase that was also said in an ordinary chat. */
const DISTINCTIVE_LENGTH = 24;

export const UNUSED_KEYS = "The X25519 keys fit no envelope in the inputs, so none was opened.";

export class PlazaSession {
  private isConcluded = false;
  private readonly profile: PlazaProfile;
  private readonly cryptography: Cryptography;
  private readonly credentials = new Credentials();
  private readonly relays = new Map<string, { facts: RelayFacts; directory: Directory }>();
  /** Whose each bearer seems to be so far. It only labels findings; history rules work it out in full. */
  private readonly visitors = new Map<string | undefined, string>();

  constructor(
    readonly context: Audit,
    settings: Settings,
  ) {
    this.profile = settings.profile.plaza ?? {};
    this.cryptography = new Cryptography(context, settings, this.profile);
  }

  prepare(exchange: Exchange): Promise<Deferred> | Deferred {
    const call = callOf(exchange, this.profile);
    const credential = this.credentials.of(exchange);
    const { facts, directory } = this.relayAt(exchange.origin);
    this.label(call, credential.bearer);
    const afterVerifying = this.cryptography.prepare(call, directory);
    // No other rule waits for a signature, so they run while the call is still in the processor's cache.
    call.wasUploaded = (id, content) => facts.wasUploaded(id, content);
    this.context.judge(eachCall, call);
    noteCall(facts, call, exchange, credential);
    return afterVerifying;
  }

  judgeDocument(document: BareDocument, kind: string): void {
    const ledger = this.context;
    const { at } = ledger;
    if (!WIRE_KINDS.includes(kind))
      return ledger.judge(eachClientFile, { ...document, kind, now: at, profile: this.profile });
    const call = callOfDocument(document, kind, this.profile);
    this.label(call, undefined);
    ledger.judge(eachCall, call);
    // A document names no relay, so it joins the only one, if there is just one.
    const [only = ORIGIN, ...others] = this.relays.keys();
    this.cryptography.hold(call, this.relayAt(others.length === 0 ? only : ORIGIN).directory);
  }

  secondLook(): ((exchange: Exchange) => void) | undefined {
    const { unsealer, texts: opened } = this.cryptography;
    if (unsealer.secrets.length === 0) return undefined;
    this.cryptography.settle();
    const keys = new Needles(() => unsealer.secrets.map((secret) => [spellBytes(secret), true] as const));
    const texts = new Needles(function* () {
      for (const text of opened) yield [spellText(text), text.length >= DISTINCTIVE_LENGTH] as const;
    });
    return (exchange) => {
      const caller = this.callerOf(exchange);
      this.context.judge(eachRequestAgain, { at: exchange.at, caller, exchange, keys, texts });
    };
  }

  conclude(complete: boolean): void {
    if (this.isConcluded) return;
    this.isConcluded = true;
    const ledger = this.context;
    this.cryptography.settle();
    for (const { facts } of this.relays.values())
      ledger.judge(eachRelay, new Relay(facts, this.profile, complete));
  }

  outline(exchange: Exchange): Outline {
    return outlineOf(exchange, this.callerOf(exchange));
  }

  notes(): string[] {
    const { secrets, wasUsed } = this.cryptography.unsealer;
    return secrets.length > 0 && !wasUsed ? [UNUSED_KEYS] : [];
  }

  private callerOf(exchange: Exchange): string | undefined {
    const { bearer } = this.credentials.of(exchange);
    return this.visitors.get(bearer) ?? bearer;
  }

  private label(call: Call, bearer: string | undefined): void {
    const claimed = idOf(call.sentBundle?.value.visitor_id ?? call.sentEnvelope?.value.sender_id);
    if (bearer && claimed && call.succeeded) getOrCreate(this.visitors, bearer, () => claimed);
    call.caller = this.visitors.get(bearer) ?? claimed ?? bearer;
  }

  private relayAt(origin: string): { facts: RelayFacts; directory: Directory } {
    return getOrCreate(this.relays, origin, () => ({ facts: new RelayFacts(), directory: new Directory() }));
  }
}
