// Narrows a report to some agents. Only a whole history tells whose an exchange is, so one reading finds that out for a second.
import type { ExchangeRef, Finding, Report } from "../../reports/report.schema.js";
import { usageError } from "../base/errors.js";
import { isObject } from "../base/members.js";
import { placeKey, type Place } from "../formats/exchange.js";
import type { Party } from "./clause.js";
import type { Contract } from "./contract.js";
import type { History } from "./history.js";
import { citedBy, type Outcome } from "./outcome.js";
import type { Occasion } from "./rule.js";

const ANOTHERS = "‹another agent's›";
const WORD_START = /(?<![a-z\d])[^]/gi;
const WORD_PART = /[a-z\d]/i;

interface Sender {
  readonly at: Place;
  readonly caller: string | undefined;
  /** What the exchange's own rules called it, before the history was known. */
  readonly alias: string | undefined;
}

interface Judged {
  readonly contract: Pick<Contract, "agents">;
  readonly histories: readonly History[];
}

/** Finds any of many ids in a value that is text, as a whole word in any case. */
function finderOf(ids: Iterable<string>): (value: unknown) => boolean {
  const known = new Set([...ids].map((id) => id.toLowerCase()));
  const lengths = [...new Set([...known].map(({ length }) => length))];
  const isAt = (text: string, start: number, end: number): boolean =>
    known.has(text.slice(start, end).toLowerCase()) && !WORD_PART.test(text.charAt(end));
  return (value) =>
    typeof value === "string" &&
    [...value.matchAll(WORD_START)].some(({ index }) =>
      lengths.some((length) => isAt(value, index, index + length)),
    );
}

function refKey({ input, exchange }: ExchangeRef): string {
  return `${exchange} ${input}`;
}

export class Narrowing {
  private readonly senders = new Map<string, Sender>();
  /** Each name that an agent went by, and each id of something of its own, with whether that agent is chosen. */
  private readonly names = new Map<string, boolean>();
  private readonly ids = new Map<string, boolean>();
  private readonly met = new Set<string>();

  constructor(
    private readonly callers: readonly string[],
    whole: readonly Judged[],
  ) {
    for (const { contract, histories } of whole) {
      for (const history of histories) {
        for (const event of history.everyEvent()) {
          const { at, caller: alias } = event;
          const caller = history.callerOf(event);
          const isChosen = this.meet(caller);
          // A plug-in may name the sender of another contract's exchange too.
          if (isChosen || !this.senders.has(placeKey(at)))
            this.senders.set(placeKey(at), { at, caller, alias });
          if (alias && !this.names.has(alias)) this.names.set(alias, isChosen);
          for (const [id, owner] of contract.agents?.idsIn(event) ?? []) {
            if (!id || !owner) continue;
            if (!this.names.has(owner)) this.names.set(owner, callers.includes(owner));
            if (!this.ids.get(id)) this.ids.set(id, callers.includes(owner));
          }
        }
      }
    }
  }

  /**
   * An occasion concerns the agent that it names. One that names none concerns whoever met it, unless it may be a peer's doing.
   * A server's breach also concerns the agent that it shows, or whose exchanges prove it, such as one whose record was served to another.
   */
  concerns({ at, caller }: Occasion, party: Party, outcome: Outcome): boolean {
    const sender = this.senders.get(placeKey(at));
    const isSenders = caller === sender?.alias || (caller === undefined && party === "server");
    if (this.meet((isSenders ? sender?.caller : undefined) ?? caller)) return true;
    if (party !== "server" || outcome.kind !== "breach") return false;
    return (
      this.callers.includes(outcome.observed ?? "") || citedBy(outcome).some((each) => this.isOwn(each.at))
    );
  }

  isOwn(at: Place): boolean {
    return this.callers.includes(this.senders.get(placeKey(at))?.caller ?? "");
  }

  isOthers(at: Place): boolean {
    const caller = this.senders.get(placeKey(at))?.caller;
    return caller !== undefined && !this.callers.includes(caller);
  }

  /** Takes what is left of other agents out of a report that counted only what `concerns` the chosen ones. */
  apply<Full extends Report>(report: Full): Full {
    // The value is not repeated, since it may be a token that was taken for an id.
    const unmet = this.callers.findIndex((caller) => !this.met.has(caller));
    if (unmet >= 0) {
      const which = this.callers.length > 1 ? `--caller number ${unmet + 1}` : "--caller";
      throw usageError(`${which} matches no agent in the inputs; the full report's agents have the ids`);
    }
    const hidden = new Set(
      [...this.senders.values()]
        .filter(({ at }) => this.isOthers(at))
        .map(({ at }) => refKey({ input: report.inputs[at.input]?.name ?? "", exchange: at.exchange })),
    );
    for (const excerpt of report.exchanges ?? [])
      if (excerpt.caller !== undefined && !this.names.get(excerpt.caller)) hidden.add(refKey(excerpt));
    const isShown = (ref: ExchangeRef): boolean => !hidden.has(refKey(ref));
    const narrowed = (finding: Finding): Finding => ({
      ...finding,
      // A finding keeps its place, even where that is a peer's exchange.
      evidence: finding.evidence.filter((each) => each.offending ?? isShown(each)),
      ...(finding.timeline && { timeline: finding.timeline.filter(isShown) }),
    });
    const scrub = this.scrubber();
    return {
      ...report,
      insufficient: scrub(report.insufficient),
      shortfalls: scrub(report.shortfalls),
      notes: scrub(report.notes),
      agents: report.agents?.filter(({ caller }) => this.callers.includes(caller)),
      findings: scrub(report.findings.map(narrowed)),
      exchanges: scrub(report.exchanges?.filter(isShown)),
      statistics: {},
    };
  }

  /** Whether this agent is chosen. */
  private meet(caller: string | undefined): boolean {
    if (caller === undefined) return false;
    const isChosen = this.callers.includes(caller);
    this.names.set(caller, isChosen);
    if (isChosen) this.met.add(caller);
    return isChosen;
  }

  /** Replaces each text that mentions another agent or its things, and each object in a body that names only others. */
  private scrubber(): <Value>(value: Value) => Value {
    const whose = (known: Map<string, boolean>, isChosen: boolean): string[] =>
      [...known].flatMap(([id, each]) => (each === isChosen ? id : []));
    const [namesOwn, namesOther] = [finderOf(whose(this.names, true)), finderOf(whose(this.names, false))];
    const isOthers = finderOf([...whose(this.names, false), ...whose(this.ids, false)]);
    const scrub = (value: unknown, depth: number): unknown => {
      if (Array.isArray(value)) return value.map((item) => scrub(item, depth + 1));
      if (!isObject(value)) return isOthers(value) ? ANOTHERS : value;
      const values = Object.values(value);
      // The first levels are the report's own.
      if (depth > 2 && values.some(namesOther) && !values.some(namesOwn)) return ANOTHERS;
      const members = Object.entries(value).filter(([name]) => !isOthers(name));
      return Object.fromEntries(members.map(([name, member]) => [name, scrub(member, depth + 1)]));
    };
    return <Value>(value: Value) => scrub(value, 0) as Value;
  }
}
