import { getOrCreate, lazy } from "../../core/collections.js";
import type { Audit, Outline } from "../../core/contract.js";
import type { Span } from "../../core/legacy/timeline.js";
import type { Deferred } from "../../core/verify-ahead.js";
import type { BareDocument, Exchange } from "../../formats/exchange.js";
import type { Settings } from "../settings.js";
import { CallerHistory } from "./state/caller-history.js";
import { isRedirect } from "./state/facts.js";
import { factOf, noteCall } from "./state/note-call.js";
import { versionOf } from "./state/note-records.js";
import { ServiceFacts } from "./state/service-facts.js";
import { ServiceHistory, type AuditKnowledge } from "./state/service-history.js";
import { Unsealer } from "./state/unseal.js";
import { keyringOf, type Keyring } from "./keyring.js";
import { outlineOf } from "./outline.js";
import { PrivateValues } from "./private-values.js";
import * as scopes from "./scopes.js";
import { callOfDocument, callOfExchange, type Call, type Reader } from "./wire/call.js";
import { BODY_KINDS } from "./wire/documents.js";
import { isFeedbackRoute, routeOf, TENANT_ORIGIN, type Route } from "./wire/routes.js";
import { SignatureChecker, type Authentication } from "./wire/signature.js";

export const UNUSED_KEYS = "The keys fit no check-in in the inputs, so nothing was decrypted.";

export class HappinessSession {
  private isConcluded = false;
  private readonly reader: Reader;
  private readonly keyring: Keyring;
  private readonly signatures: SignatureChecker;
  private readonly unsealer: Unsealer;
  private readonly privateValues: PrivateValues;
  private readonly services = new Map<string, ServiceFacts>();
  private readonly inputsWithSignatures = new Set<number>();
  private readonly redirectedSignatures = new Set<string>();
  private layoutIsConfirmed = false;

  constructor(
    readonly context: Audit,
    { keys, profile }: Settings,
  ) {
    const { crypto } = context;
    this.reader = { crypto, at: context.at, profile: profile.happiness ?? {} };
    this.keyring = keyringOf(crypto, keys);
    this.signatures = new SignatureChecker(crypto);
    this.unsealer = new Unsealer(crypto, this.keyring);
    this.privateValues = new PrivateValues(this.keyring);
  }

  prepare(exchange: Exchange): Promise<Deferred> | Deferred {
    const route = routeOf(exchange) ?? "other";
    const checked = this.signatures.check(exchange, route);
    const judge = (authentication: Authentication) => (): void =>
      this.judgeExchange(exchange, route, authentication);
    return checked instanceof Promise ? checked.then(judge) : judge(checked);
  }

  judgeDocument(document: BareDocument, kind: string): void {
    const body = BODY_KINDS[kind];
    const ledger = this.context;
    const { at } = ledger;
    if (!body)
      return ledger.judge(scopes.eachClientFile, { ...document, kind, profile: this.reader.profile });
    const call = callOfDocument(this.reader, document, ...body);
    const service = this.serviceAt(TENANT_ORIGIN);
    this.judgeBodies(service, call, { start: at ?? -Infinity, end: at ?? Infinity });
    const fact = factOf(call);
    for (const record of call.records) versionOf(service.of(record.owner?.value), fact, call, record);
  }

  secondLook(): ((exchange: Exchange) => void) | undefined {
    if (this.keyring.size === 0) return undefined;
    const [keys, texts] = [this.privateValues.keys(), this.privateValues.texts()];
    return (exchange) => {
      // Feedback has a clause of its own.
      if (isFeedbackRoute(routeOf(exchange) ?? "other")) return;
      const caller = this.signatures.claimedCaller(exchange);
      const hasKey = this.keyring.has(caller ?? "");
      this.context.judge(scopes.eachRequestAgain, {
        at: exchange.at,
        caller,
        exchange,
        hasKey,
        keys,
        texts,
      });
    };
  }

  conclude(complete: boolean): void {
    if (this.isConcluded) return;
    this.isConcluded = true;
    const ledger = this.context;
    const services = [...this.services.values()];
    const audit: AuditKnowledge = {
      profile: this.reader.profile,
      crypto: this.context.crypto,
      complete: complete,
      layoutIsConfirmed: this.layoutIsConfirmed,
      inputsWithSignatures: this.inputsWithSignatures,
      redirectedSignatures: this.redirectedSignatures,
      services,
      privateValues: lazy(() => this.privateValues.forFeedback(services)),
    };
    for (const service of services.map((facts) => new ServiceHistory(facts, audit))) {
      for (const facts of service.facts.callers.values()) ledger.judge(scopes.eachOwner, facts);
      for (const [caller, facts] of service.callers()) {
        const history = new CallerHistory(caller, facts, service);
        ledger.judge(scopes.eachCaller, history);
        service.recount.learn(history);
      }
      ledger.judge(scopes.eachService, service);
    }
  }

  outline(exchange: Exchange): Outline {
    return outlineOf(exchange, this.signatures.claimedCaller(exchange));
  }

  notes(): string[] {
    const isUnused = this.keyring.size > 0 && this.unsealer.used.size === 0;
    return isUnused ? [UNUSED_KEYS] : [];
  }

  private judgeExchange(recorded: Exchange, route: Route, authentication: Authentication): void {
    const ledger = this.context;
    const { caller } = authentication;
    // A signature that verifies proves the body, whatever the recorder made of it.
    const body = authentication.state === "verified" ? authentication.body : recorded.body;
    const exchange = body === recorded.body ? recorded : { ...recorded, body };
    const call = callOfExchange(this.reader, exchange, route, caller);
    const service = this.serviceAt(exchange.origin);
    const fact = factOf(call, exchange, service.timeline.observe(exchange), authentication);
    if (authentication.state !== "unusable") this.inputsWithSignatures.add(exchange.at.input);
    if (fact.signature && isRedirect(fact)) this.redirectedSignatures.add(fact.signature);
    if (authentication.state === "verified") {
      this.layoutIsConfirmed ||= call.succeeded;
      if (exchange.query)
        ledger.count(
          `happiness_signatures_over_${authentication.coversQuery ? "path_and_query" : "path_alone"}`,
        );
    }
    ledger.judge(scopes.eachSignature, { at: call.at, caller, call, authentication });
    this.judgeBodies(service, call, service.timeline.onServer(fact));
    noteCall(service, fact, call, exchange, authentication);
  }

  private judgeBodies(service: ServiceFacts, call: Call, now: Span): void {
    const ledger = this.context;
    const { at } = call;
    ledger.judge(scopes.eachCall, call);
    for (const record of call.records)
      ledger.judge(scopes.eachRecord, { at, caller: call.caller ?? record.owner?.value, call, record });
    for (const checkin of this.unsealer.unseal(service, call, now)) {
      ledger.judge(scopes.eachCheckin, checkin);
      this.privateValues.learn(checkin);
    }
  }

  private serviceAt(origin: string): ServiceFacts {
    return getOrCreate(this.services, origin, () => new ServiceFacts(origin));
  }
}
