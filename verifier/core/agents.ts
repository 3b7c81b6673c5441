// A statement for each agent. A contract says what its history shows, and the engine says how far the capture bears that out.
import type { Agent, AgentEvidence, AgentState } from "../../reports/report.schema.js";
import { getOrCreate } from "../base/collections.js";
import { compare } from "../base/sorted.js";
import { recordingOf, type Place } from "../formats/exchange.js";
import { HABITS, type Habit } from "../formats/habits.js";
import type { Claim } from "./claim.js";
import type { CheckedClause } from "./clause.js";
import type { Ledger } from "./ledger.js";
import type { Breach } from "./outcome.js";
import type { Recorders } from "./recorders.js";
import type { Occasion } from "./rule.js";
import type { Grounds, Scales } from "./weigh.js";

export const SUBJECTS = ["export", "deletion"] as const;
/** The most troubling first. */
export const STATES: readonly AgentState[] = [
  "contradicted",
  "incomplete",
  "unconfirmed",
  "confirmed",
  "none",
];

/** An exchange, and what it shows in a few words. */
export interface Shown extends Pick<AgentEvidence, "shows" | "receipt"> {
  readonly at: Place;
}

/** A server's breach that would make a state `contradicted`, if it is proven. */
export interface Objection {
  readonly clause: CheckedClause;
  readonly breach: Breach;
  readonly occasion: Occasion;
}

interface Ruling {
  readonly state: AgentState;
  readonly reason?: string;
  /** A few exchanges, however many there are. */
  readonly evidence: readonly Shown[];
}

/** How an export or a deletion seems to stand, if the recorder is believed and no objection holds. */
export interface Standing extends Ruling {
  readonly state: "incomplete" | "unconfirmed" | "confirmed";
  readonly given?: Claim;
  readonly objections?: Iterable<Objection>;
}

/** What one deployment's history shows of one agent. What it never attempted is left out. */
export interface Statement extends Partial<Record<(typeof SUBJECTS)[number], Standing | undefined>> {
  readonly caller: string;
  readonly counts: Agent["counts"];
  readonly evidence: readonly Shown[];
}

/** A standing that waits until each recorder has been seen whole. */
interface Pending extends Ruling {
  /** What refutes one of its premises. */
  readonly habit: Habit | undefined;
  /** The first of each kind. */
  readonly objections: readonly (Objection & { readonly grounds: Grounds })[];
}

interface Dossier extends Record<(typeof SUBJECTS)[number], Pending[]> {
  readonly contract: string;
  readonly caller: string;
  readonly counts: Agent["counts"];
  evidence: readonly Shown[];
}

interface InputFacts {
  readonly name: string;
  readonly cutShort: boolean;
}

const NEVER_ATTEMPTED: Ruling = { state: "none", evidence: [] };

function gravity({ state }: Pick<Ruling, "state">): number {
  return STATES.indexOf(state);
}

function troublingFirst(a: Agent, b: Agent): number {
  const ranks = (agent: Agent): string =>
    SUBJECTS.map((each) => STATES.indexOf(agent[each]))
      .sort()
      .join();
  return compare(ranks(a), ranks(b)) || compare(a.caller, b.caller) || compare(a.contract, b.contract);
}

export class Agents {
  private readonly dossiers = new Map<string, Dossier>();

  constructor(
    private readonly ledger: Ledger,
    private readonly recorders: Recorders,
  ) {}

  /** Call while the statement's history is being judged. An agent of several deployments has one entry for all. */
  add(contract: string, statement: Statement): void {
    const { caller, counts, evidence } = statement;
    const dossier = getOrCreate(this.dossiers, `${contract} ${caller}`, (): Dossier => {
      return { contract, caller, counts: {}, evidence: [], export: [], deletion: [] };
    });
    for (const [name, count] of Object.entries(counts))
      dossier.counts[name] = (dossier.counts[name] ?? 0) + count;
    if (dossier.evidence.length === 0) dossier.evidence = evidence;
    for (const subject of SUBJECTS) {
      const standing = statement[subject];
      if (standing) dossier[subject] = dossier[subject].concat(this.pending(standing));
    }
  }

  /** Call once the ledger is closed. Of an agent's deployments, the one that stands worst decides. */
  close(inputs: readonly InputFacts[]): Agent[] {
    const scales = this.ledger.scales();
    const worstOf = (all: readonly Pending[]): Ruling =>
      all.map((each) => this.rule(each, scales, inputs)).sort((a, b) => gravity(a) - gravity(b))[0] ??
      NEVER_ATTEMPTED;
    const agents = [...this.dossiers.values()].map((dossier): Agent => {
      const [exported, deleted] = [worstOf(dossier.export), worstOf(dossier.deletion)];
      const reasons = {
        ...(exported.reason && { export: exported.reason }),
        ...(deleted.reason && { deletion: deleted.reason }),
      };
      const evidence = [...dossier.evidence, ...exported.evidence, ...deleted.evidence];
      return {
        caller: dossier.caller,
        contract: dossier.contract,
        export: exported.state,
        deletion: deleted.state,
        ...((exported.reason ?? deleted.reason) && { reasons }),
        counts: dossier.counts,
        evidence: evidence.map(({ shows, at, receipt }) => ({
          shows,
          input: (inputs[at.input] as InputFacts).name,
          exchange: at.exchange,
          ...(receipt && { receipt }),
        })),
      };
    });
    return agents.sort(troublingFirst);
  }

  private pending({ state, reason, evidence, given, objections = [] }: Standing): Pending {
    const kinds = new Map<string, Pending["objections"][number]>();
    for (const { clause, breach, occasion } of objections) {
      const { grounds } = this.ledger.proofOf(clause, breach, occasion);
      const recordings = grounds.recorders.map(({ first }) => recordingOf(first));
      const key = JSON.stringify({ ...grounds, clause: clause.id, recorders: recordings });
      // Without its claims and its occasion, which would keep the agent's whole state in memory.
      const brief = {
        clause,
        breach: { kind: breach.kind, message: breach.message },
        occasion: { at: occasion.at },
      };
      if (!kinds.has(key)) kinds.set(key, { ...brief, grounds });
    }
    const [habit] = given?.premises.flatMap((premise) => ("habit" in premise && premise.habit) || []) ?? [];
    return { state, reason, evidence, habit, objections: [...kinds.values()] };
  }

  /** Only a violation contradicts. Any lesser doubt leaves a state unconfirmed. */
  private rule(pending: Pending, scales: Scales, inputs: readonly InputFacts[]): Ruling {
    const { state, evidence, objections } = pending;
    const proven = objections.find(
      ({ clause, grounds }) =>
        scales.weigh(grounds).level === "violation" &&
        this.ledger.tallyOf(clause, "server").counts.violated > 0,
    );
    const objection = proven ?? objections[0];
    if (objection) {
      const { clause, breach, occasion } = objection;
      return {
        state: proven ? "contradicted" : "unconfirmed",
        reason: proven
          ? `${breach.message} See ${clause.id}.`
          : `The inputs suggest a breach of ${clause.id}, and do not prove it.`,
        evidence: [
          ...evidence.filter(({ receipt, at }) => receipt ?? at !== occasion.at),
          { shows: proven ? "the fault" : "the suspected fault", at: occasion.at },
        ],
      };
    }
    if (state !== "incomplete" && evidence.some(({ at }) => this.recorders.of(at)?.lacksOrder))
      return { state: "unconfirmed", reason: "Without durations, nothing shows what came first.", evidence };
    const doubt = state === "unconfirmed" ? undefined : this.doubtOf(pending, inputs);
    if (!doubt) return pending;
    return { state: "unconfirmed", reason: `It looks ${state}, but ${doubt}.`, evidence };
  }

  /** `confirmed` rests on what some replies held, and `incomplete` also on the absence of any further request. */
  private doubtOf({ state, evidence, habit }: Pending, inputs: readonly InputFacts[]): string | undefined {
    const restsOnAbsence = state === "incomplete";
    const habits = evidence.flatMap(({ at }) => {
      const recorder = this.recorders.of(at);
      const alterations = (["body", "url"] as const).map((part) => {
        const usual = recorder?.alterationOf(part);
        return recorder?.alterationAt(at, part) ?? (usual?.isCommon ? usual.habit : undefined);
      });
      const losses = [...(recorder?.habits.keys() ?? [])].filter(
        (each) => restsOnAbsence && HABITS[each].part === "requests" && HABITS[each].effect === "lost",
      );
      return [...alterations, ...losses];
    });
    const found = habit ?? habits.find(Boolean);
    if (found) return `the recorder ${HABITS[found].does}`;
    const mayLackRequests =
      this.recorders.coverage === "sampled" ||
      evidence.some(({ at }) => inputs[at.input]?.cutShort || this.recorders.of(at)?.hasEscapes);
    return restsOnAbsence && mayLackRequests ? "the inputs may lack the requests that followed" : undefined;
  }
}
