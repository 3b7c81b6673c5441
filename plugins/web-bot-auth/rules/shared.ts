// What the clauses share.
import { hash } from "node:crypto";
import {
  breach,
  EXACT_BYTES,
  lostByRecorder,
  ourReading,
  Scope,
  undecided,
  type Body,
  type ClauseDefinition,
  type Exchange,
  type Occasion,
  type Outcome,
  type Rule,
} from "../../../verifier/contract.js";
import { holdsMask, membersOf, TAG, type Signature, type Verdict } from "../signatures.js";

export type Request = Occasion & { readonly exchange: Exchange; readonly signatures: readonly Signature[] };
export type Signed = Request & Signature & Verdict;
type Details = Partial<Parameters<typeof breach>[0]>;
type Checked = Extract<ClauseDefinition, { rules: unknown }>;

export const eachRequest = new Scope<Request>();
export const eachSignature = new Scope<Signed>();

export const MASKED = lostByRecorder(
  "The recorder masked or dropped a signature, or a value that it covers.",
  "Export the capture with those values as they travelled.",
);
export const KEY_UNKNOWN = undecided(
  "The signature's key is neither in the profile nor in a directory of its agent in the inputs.",
  "Add a fetch of the agent's directory to the inputs, or list the key under web-bot-auth.keys in a profile.",
  "--profile",
);
const OTHER_PROTOCOL = ourReading("Without the tag web-bot-auth, the signature may be another protocol's.");

export const GENERATING = "web-bot-auth#generating-http-message-signature";
export const THUMBPRINT = /^[\w-]{42}[AEIMQUYcgkosw048]$/;
/** How far two clocks may differ, in seconds. The draft sets no limit. */
export const SKEW = 300;

export const RECOMMENDED = ourReading("The draft recommends this, and does not require it.");
export const OLDER_DRAFT = ourReading(
  "Earlier revisions of the draft allowed this, and verifiers may accept it.",
);
export const LOCAL = ourReading("The address is a private one, so this may be a test.");

const PRIVATE_HOST =
  /^https?:\/\/(\[[^\]]*\]|[\d.]+|[^./:]+|[^/:]*\.(localhost|local|internal|svc|lan))(:\d+)?(\/|$)/i;

export function isPrivate(url: string): boolean {
  return PRIVATE_HOST.test(url);
}

type Text = Pick<Checked, "summary" | "sources" | "severity" | "remedy">;

export function clause(name: string, text: Text, ...rules: Rule[]): ClauseDefinition {
  return { id: `${TAG}.${name}`, ...text, rules };
}

/** Undefined if the header has no digest that RFC 9530 counts as sound. */
export function digestFits(
  header: string | undefined,
  { bytes, text }: Pick<Body, "bytes" | "text">,
): boolean | undefined {
  const digests = membersOf(header).filter(({ label }) => label === "sha-256" || label === "sha-512");
  if (digests.length === 0) return undefined;
  return digests.every(
    ({ label, value }) =>
      value?.[0] instanceof ArrayBuffer &&
      hash(label.replace("-", ""), bytes ?? text, "buffer").equals(Buffer.from(value[0])),
  );
}

/** The signer's own key bears out what was recorded, so no recorder made it up. */
export function isAttested({ valid, cause }: Verdict): boolean {
  return !!valid || ["base", "algorithm", "key"].includes(cause?.part ?? "");
}

export function flaw(signed: Signed, message: string, { given = [], ...details }: Details = {}): Outcome {
  const isSurplus = details.isSurplus ?? isAttested(signed);
  if (!isSurplus && holdsMask(signed.written)) return MASKED;
  const isTagged = signed.parameters.get("tag") === TAG;
  return breach({
    message,
    pointer: "/request/headers/signature-input",
    ...details,
    isSurplus,
    given: [...given, !isSurplus && EXACT_BYTES, !isTagged && OTHER_PROTOCOL],
  });
}

export function client(check: (signed: Signed) => Outcome | undefined): Rule {
  return eachSignature.always("client", check);
}

/** A clause whose breach is a warning at most. Each finding gives its own reason for that. */
export function caution(...parts: Parameters<typeof clause>): ClauseDefinition {
  return { ...clause(...parts), basis: "inferred" };
}
