// A case states its verdict, read from the contract. The op only fills in the steps.
import { createHash } from "node:crypto";
import type { Vector } from "../../../../vectors/vectors.schema.js";
import { toHex } from "../../../crypto/encodings.js";
import type { Primitives } from "../../../crypto/primitives.js";
import type { Diagnose } from "./diagnosis.js";
import type { Op, Values } from "./op.js";

export interface Draft extends Pick<Vector, "verdict" | "note" | "input"> {
  readonly name: string;
  readonly hasOutput: boolean;
  /** The last step, where it can be written down without the op. */
  readonly answer?: unknown;
}

/** Cases of one op that bear on the same clauses. An op may have several. */
export interface Suite {
  readonly op: string;
  readonly clauses: readonly string[];
  readonly cases: readonly Draft[];
  /** For vectors that depend on a layout: what passing proves, and input that is written once for the file. */
  readonly notice?: string;
  readonly shared?: Values;
}

/** All of one contract's cases, and why any were not made. */
export interface Plan {
  readonly contract: string;
  readonly suites: readonly Suite[];
  readonly leftOut: readonly string[];
}

function stating(verdict: Vector["verdict"], hasOutput: boolean) {
  return (name: string, note: string, input: Values, answer?: unknown): Draft => {
    return { name, verdict, note, input, hasOutput, answer };
  };
}

export const valid = stating("valid", true);
export const invalid = stating("invalid", false);
/** The contract settles nothing. */
export const anyAnswer = stating("acceptable", false);
/** The input may be refused, but it has only one answer. */
export const oneAnswer = stating("acceptable", true);

export function suite(op: string, clauses: string | readonly string[], cases: readonly Draft[]): Suite {
  return { op, clauses: [clauses].flat(), cases };
}

/** Fixed bytes that look random. Every key in the corpus comes from here, so none is a secret. */
export function madeUpBytes(label: string, length = 32): Buffer {
  return createHash("shake256", { outputLength: length }).update(`wireproof vectors: ${label}`).digest();
}

export function madeUpHex(label: string, length = 32): string {
  return toHex(madeUpBytes(label, length));
}

export function hexOfText(text: string): string {
  return Buffer.from(text).toString("hex");
}

export function withBitFlipped(bytes: Uint8Array, index: number, mask = 1): Buffer {
  const copy = Buffer.from(bytes);
  copy[index < 0 ? copy.length + index : index]! ^= mask;
  return copy;
}

/** Another base64url spelling of the same bytes, for text whose last character has spare bits. */
export function withSpareBit(text: string): string {
  return text.slice(0, -1) + String.fromCharCode(text.charCodeAt(text.length - 1) + 1);
}

/** An object as JSON input, with changes. A member changed to undefined is left out. */
export function jsonOf(base: object, changes: object = {}): { json: string } {
  return { json: JSON.stringify({ ...base, ...changes }) };
}

/** The same, with one member spelled as JSON.stringify never would. */
export function jsonSpelling(base: object, name: string, text: string): { json: string } {
  return { json: jsonOf(base, { [name]: "\0" }).json.replace('"\\u0000"', () => text) };
}

export function missingMemberCases(base: object, names: readonly string[], rest: Values = {}): Draft[] {
  return names.map((name) =>
    invalid(`no-${slug(name)}`, `Catches \`${name}\` taken as optional, or given a default.`, {
      ...jsonOf(base, { [name]: undefined }),
      ...rest,
    }),
  );
}

export function slug(name: string): string {
  return name.replace(/[_.]/g, "-");
}

/** A contract's member of the profile. Without a digest, it is the fixtures' own. */
interface PlanProfile {
  readonly own: object;
  readonly sha256: string | undefined;
}

/** What a contract gives the vectors commands. */
export interface ContractVectors {
  readonly name: string;
  readonly ops: readonly Op[];
  /** Contracts use the same names for steps, so it is asked only about these ops. */
  readonly diagnose: Diagnose;
  /** The cases load on demand, since only `generate` needs them. */
  plan(crypto: Primitives, profile: PlanProfile): Promise<Plan>;
  /** The ops that wireproof's own adapter offers under a profile, and the input that the profile fixes. */
  adapt?(profile: object): { ops: readonly Op[]; fixedInput: Values };
}
