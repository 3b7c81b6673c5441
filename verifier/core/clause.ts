import type { Rule } from "./rule.js";

export type Party = "client" | "server";
export const PARTIES: readonly Party[] = ["client", "server"];

/**
 * How firmly a clause binds, and so the level of its findings.
 * `stated`: the contract says so. `inferred`: it rests on our reading, so a breach is a warning.
 * `advisory`: the contract is kept, and a finding shows a weakness in it.
 * `drift`: nobody is at fault, and a warning says that the contract itself has changed.
 */
export type Basis = "stated" | "inferred" | "advisory" | "drift";

/**
 * The harm that a breach does, gravest first, however sure the proof is.
 * `high`: data is exposed, lost or kept against its owner's will, or a forgery is taken.
 * `medium`: a party is misled, or its work fails. `low`: only the form is wrong.
 */
export const SEVERITIES = ["high", "medium", "low"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** One text for whoever is at fault, or one for each party. */
export type ByParty<Text extends string> = Text | Readonly<Partial<Record<Party, Text>>>;

/** What an audit must be given to decide a clause. */
export type Need = "exchange" | "history" | "keys" | "profile" | "complete" | "file";

interface ClauseText {
  /** `contract.topic.name`. It never changes. */
  readonly id: string;
  /** The obligation, in our own words. */
  readonly summary: string;
  /** JSON Pointers into the contract; inside Markdown, `#heading-slug/block` follows. */
  readonly sources: readonly string[];
}

export interface CheckedClause extends ClauseText {
  readonly needs: readonly Need[];
  /** `stated` when absent. */
  readonly basis?: Basis;
  /** Only a plug-in may leave this and `remedy` out: see `adviceOf`. */
  readonly severity?: ByParty<Severity>;
  /** One sentence that tells the party at fault what to change. A breach may give a sharper one. */
  readonly remedy?: ByParty<string>;
  /** How we read what the contract leaves open, in whole sentences. `explain` and SPEC-MAP.md print them. */
  readonly readings?: readonly string[];
  /** Set on a clause that verifies one kind of signature: seeing some and checking none is too little evidence. */
  readonly verifiesSignatures?: true;
  /** Set on a clause that is broken by a key or private text in the clear, so that the capture holds a secret. */
  readonly discloses?: true;
  /**
   * For a clause that has findings without secret keys too. Those that rest on `DECRYPTED` come on top of the others,
   * or may take over their occasions. Absent when keys reveal all of its findings, or none: `needs` tells which.
   */
  readonly keyed?: "adds" | "replaces";
  readonly rules: readonly Rule[];
}

export interface UnobservableClause extends ClauseText {
  readonly party: Party;
  /** Why no capture or file could decide it. */
  readonly unobservable: string;
}

export type Clause = CheckedClause | UnobservableClause;

export function isChecked(clause: Clause): clause is CheckedClause {
  return "rules" in clause;
}

/** An advisory or a sign of drift is nobody's duty: it can draw a finding, and can neither pass nor fail. */
export function hasVerdict(clause: Clause): boolean {
  return !isChecked(clause) || (clause.basis !== "advisory" && clause.basis !== "drift");
}

export function partiesOf(clause: Clause): Party[] {
  return isChecked(clause) ? [...new Set(clause.rules.map((rule) => rule.party))].sort() : [clause.party];
}

export function forParty<Text extends string>(
  text: ByParty<Text> | undefined,
  party: Party,
): Text | undefined {
  return typeof text === "object" ? text[party] : text;
}

export function adviceOf(clause: CheckedClause, party: Party): { severity: Severity; remedy: string } {
  return {
    severity: forParty(clause.severity, party) ?? (clause.basis === "advisory" ? "low" : "medium"),
    remedy: forParty(clause.remedy, party) ?? `Change the ${party} so that this holds: ${clause.summary}`,
  };
}
