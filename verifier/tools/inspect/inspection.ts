// The result of `inspect`, as its JSON gives it. Secrets are taken out here, so that no format can show one.
import { Needles, spellBytes, spellText } from "../../contracts/common/reading/needles.js";
import type { Check, Derivation, Section, Step, Subject } from "../../core/inspector.js";
import { decodeUtf8, toHex } from "../../crypto/encodings.js";
import type { Comparison, Discretion } from "./compare.js";

export interface ShownStep {
  readonly section: string;
  readonly name: string;
  readonly about: string;
  readonly length?: number | undefined;
  readonly hex?: string | undefined;
  readonly text?: string | undefined;
  /** Why the bytes are left out. */
  readonly hidden?: string | undefined;
  readonly check?: Check | undefined;
  readonly missing?: string | undefined;
}

export interface Inspection {
  readonly format: "wireproof.inspection/1";
  readonly input: string;
  /** Undefined for a bare document. */
  readonly exchange?: number | undefined;
  readonly line: number;
  readonly locator?: string | undefined;
  readonly contract: string;
  readonly subject: string;
  /** Undefined when no reply was recorded. */
  readonly status?: number | undefined;
  readonly steps: readonly ShownStep[];
  readonly mine?: Comparison | undefined;
}

interface PlacedStep extends Step {
  readonly section: string;
}

/** One list, in which a name that comes again is numbered, and a step that holds a key is secret. */
export function placeSteps(sections: readonly Section[], { holdsSecret }: Discretion): PlacedStep[] {
  const uses = new Map<string, number>();
  return sections.flatMap(({ title, steps }) =>
    steps.map((step) => {
      const use = (uses.get(step.name) ?? 0) + 1;
      uses.set(step.name, use);
      const secret = step.secret ?? (step.bytes && holdsSecret(step.bytes) ? HOLDS_KEY : undefined);
      return { ...step, section: title, name: use === 1 ? step.name : `${step.name}.${use}`, secret };
    }),
  );
}

export function showStep(step: PlacedStep, { showSecrets }: Discretion): ShownStep {
  const { section, name, about, bytes, isText, check, missing } = step;
  const hidden = bytes && !showSecrets ? step.secret : undefined;
  const value = bytes && !hidden ? { hex: toHex(bytes), text: isText ? decodeUtf8(bytes) : undefined } : {};
  return { section, name, about, length: bytes?.length, ...value, hidden, check, missing };
}

const HOLDS_KEY = "it holds a key, a token or private text";

function tokensOf(subject: Subject): string[] {
  if (subject.type !== "exchange") return [];
  return ["authorization", "cookie"].flatMap((name) => subject.headers.get(name)?.split(/[\s;=]+/) ?? []);
}

/** The sentences in a secret step, such as a check-in's note. */
function proseIn({ secret, isText, bytes }: Step): string[] {
  const text = secret && isText && bytes ? Buffer.from(bytes).toString() : "";
  return text.split(/["\p{Cc}]/u).filter((piece) => /\p{L} \p{L}/u.test(piece));
}

/** Finds the keys, the request's tokens and private prose, raw or in any usual spelling. */
export function secretFinder(
  keys: readonly Uint8Array[],
  { secrets, sections }: Derivation,
  subject: Subject,
): (bytes: Uint8Array) => boolean {
  const texts = [...tokensOf(subject), ...sections.flatMap(({ steps }) => steps.flatMap(proseIn))];
  const spellings = [...[...keys, ...secrets].flatMap(spellBytes), ...texts.flatMap(spellText)];
  const needles = new Needles(() => [[spellings, true]]);
  return (bytes) => (needles.find(Buffer.from(bytes).toString()) ?? needles.find(toHex(bytes))) === true;
}
