import { getOrCreate } from "../../core/collections.js";
import type { Audit, Outline } from "../../core/contract.js";
import type { Deferred } from "../../core/verify-ahead.js";
import type { BareDocument, Exchange } from "../../formats/exchange.js";
import type { PlazaProfile } from "../../settings/profile.js";
import type { Settings } from "../settings.js";
import { Cryptography } from "./cryptography.js";
import { eachClientFile } from "./files/index.js";
import { noteCall } from "./state/note-call.js";
import { RelayFacts } from "./state/relay-facts.js";
import { Relay } from "./state/relay.js";
import { outlineOf } from "./outline.js";
import { eachCall, eachRelay } from "./scopes.js";
import { callOf, type CallerOf } from "./wire/call.js";
import { Credentials } from "./wire/credentials.js";
import { callOfDocument, WIRE_KINDS } from "./wire/documents.js";

export const UNUSED_KEYS = "The X25519 keys fit no envelope in the inputs, so none was opened.";

export class PlazaSession {
  private isConcluded = false;
  private readonly profile: PlazaProfile;
  readonly cryptography: Cryptography;
  private readonly credentials = new Credentials();
  private readonly relays = new Map<string, RelayFacts>();
  /** Whose each bearer seems to be so far. It only labels findings; history rules work it out in full. */
  private readonly visitors = new Map<string | undefined, string>();

  constructor(
    readonly context: Audit,
    settings: Settings,
  ) {
    this.profile = settings.profile.plaza ?? {};
    this.cryptography = new Cryptography(context, settings);
  }

  prepare(exchange: Exchange): Promise<Deferred> | Deferred {
    const credential = this.credentials.of(exchange);
    const call = callOf(exchange, this.profile, this.labelFor(credential.bearer));
    const facts = getOrCreate(this.relays, exchange.origin, () => new RelayFacts());
    const afterVerifying = this.cryptography.prepare(call);
    // No other rule waits for a signature, so they run while the call is still in the processor's cache.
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
    ledger.judge(eachCall, call);
    this.cryptography.hold(call);
  }

  secondLook(): ((exchange: Exchange) => void) | undefined {
    return this.cryptography.secondLook((exchange) => this.callerOf(exchange));
  }

  conclude(complete: boolean): void {
    if (this.isConcluded) return;
    this.isConcluded = true;
    const ledger = this.context;
    for (const facts of this.relays.values())
      ledger.judge(eachRelay, new Relay(facts, this.profile, complete));
  }

  outline(exchange: Exchange): Outline {
    return outlineOf(exchange, this.callerOf(exchange));
  }

  private callerOf(exchange: Exchange): string | undefined {
    const { bearer } = this.credentials.of(exchange);
    return this.visitors.get(bearer) ?? bearer;
  }

  private labelFor(bearer: string | undefined): CallerOf {
    return (claimed, succeeded) => {
      if (bearer && claimed && succeeded) getOrCreate(this.visitors, bearer, () => claimed);
      return this.visitors.get(bearer) ?? claimed ?? bearer;
    };
  }
}
