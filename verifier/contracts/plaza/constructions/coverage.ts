// What a layout binds. A fact is bound when changing it changes the bytes, so references are followed for free.
import { equalBytes } from "../../../crypto/encodings.js";
import { isForm, parseSteps, reach, type Reached } from "../layout/part.js";
import { CONSTANTS, ROLE_PAIRS } from "../layout/vocabulary.js";
import type { Context, SignedKind } from "./artifacts.js";
import { ORIGIN, PROTOCOL, SUITE } from "./constants.js";
import { contextOf, factsOf, madeUp } from "./specimens.js";
import type { Transcripts } from "./transcripts.js";

/** The text that a layout's own parts spell out. */
export function literalsOf(transcripts: Transcripts, kind: SignedKind): string[] {
  return reach(transcripts.layouts, kind).flatMap(({ part, mention }) => {
    if (!isForm(part)) return mention || Array.isArray(part) ? [] : [String(part)];
    if (part.hex !== undefined) return [Buffer.from(part.hex.replaceAll(" ", ""), "hex").toString("latin1")];
    return part.text ?? part.object?.flatMap(Object.keys) ?? [];
  });
}

function isSpelledOut(transcripts: Transcripts, kind: SignedKind, fact: string): boolean {
  if (!(CONSTANTS as readonly string[]).includes(fact)) return false;
  const { origin = ORIGIN, origins = [] } = transcripts.profile;
  const hosts = [ORIGIN, origin, ...origins].map((each) => each.replace(/^\w+:\/\//, ""));
  const values = fact === "origin" ? hosts : [fact === "suite" ? SUITE : PROTOCOL];
  return literalsOf(transcripts, kind).some((literal) => values.some((value) => literal.includes(value)));
}

/** Those of `facts` that no reading of the layout binds. */
export function unbound(transcripts: Transcripts, kind: SignedKind, facts: readonly string[]): string[] {
  const readings = (context: Context): Uint8Array => Buffer.concat(transcripts.everyReading(kind, context));
  const plain = factsOf(0);
  const before = readings(contextOf(kind, plain));
  return facts.filter((fact) => {
    const after = readings(contextOf(kind, { ...plain, [fact]: madeUp(fact, 0, "changed") }));
    return equalBytes(before, after) && !isSpelledOut(transcripts, kind, fact);
  });
}

/** Whether the layout names one of `wholes`, or hashes some transcript of its own making over `artifact`. */
export function holdsDigest(
  transcripts: Transcripts,
  kind: SignedKind,
  artifact: string,
  wholes: readonly string[],
): boolean {
  const reached = reach(transcripts.layouts, kind);
  const hashing = reached.filter(({ part }) => isForm(part) && parseSteps(part.then).includes("sha256"));
  const isHashed = ({ path, through }: Reached): boolean =>
    through.some(({ steps }) => steps.includes("sha256")) ||
    hashing.some((form) => form.path.every((step, index) => step === path[index]));
  return reached.some((each) => {
    const name = each.mention?.name ?? "";
    return wholes.includes(name) || (name.startsWith(`${artifact}.`) && isHashed(each));
  });
}

export function namesBothFingerprints({ layouts }: Transcripts, kind: SignedKind): boolean {
  const roles = reach(layouts, kind).map(
    ({ mention }) => mention?.name === "fingerprint" && mention.argument,
  );
  return ROLE_PAIRS.some(({ names }) => names.every((name) => roles.includes(name)));
}
