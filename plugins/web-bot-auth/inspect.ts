// What `inspect` prints of one signature.
import type { Section, Step } from "../../verifier/contract.js";
import { basesOf, type Line } from "./base.js";
import { ANY_ALGORITHM, verifies } from "./keys.js";
import type { Signature } from "./signatures.js";
import type { Verdict } from "./verify.js";

const BASE = { name: "base", about: "the signature base of RFC 9421, section 2.5" };
const MALFORMED = { holds: false, says: "Signature has base64 between colons under this label" };
const UNREAD = { holds: false, says: "it holds a well-formed signature of Web Bot Auth" };

/** Any other header may be a credential, whatever it is called. */
const PUBLIC_NAME =
  /^(@(?!query-param).*|accept(-\w+)?|content-\w+|date|digest|host|signature(-\w+)?|user-agent)$/;
/** A URL's query, or its user and password. */
const PRIVATE_IN_URL = /\?.|\/\/[^/]*@/;

function isPublic({ name, values }: Line): boolean {
  return PUBLIC_NAME.test(name) && !values.some((value) => PRIVATE_IN_URL.test(value));
}

export const NO_SIGNATURE: Section = {
  title: "Request",
  steps: [{ name: "input", about: "the Signature-Input header", check: UNREAD }],
};

export function sectionOf({ label, bytes }: Signature, { lines, key, valid, diagnose }: Verdict): Section {
  const title = `Signature ${label}`;
  if ("problem" in lines)
    return { title, steps: [{ ...BASE, check: { holds: false, says: lines.problem } }] };
  const base: Step = {
    ...BASE,
    bytes: Buffer.from(valid?.base ?? basesOf(lines)[0] ?? ""),
    isText: true,
    lines: lines.map(({ name }) => name),
    secret: lines.every(isPublic) ? undefined : "it covers a query or a header that may hold a credential",
    wasUsed: key && bytes && ((mine) => verifies(key, ANY_ALGORITHM, Buffer.from(mine).toString(), bytes)),
  };
  const thumbprint = key && {
    name: "key",
    about: "the key's thumbprint",
    bytes: Buffer.from(key.thumbprint),
    isText: true,
  };
  const tried = (valid ?? diagnose) && {
    holds: !!valid,
    says: "it verifies over the base",
    cause: diagnose?.(),
  };
  const check = bytes ? tried : MALFORMED;
  const missing = check ? undefined : "its key, from the profile or from the agent's directory in an input";
  const signature = { name: "signature", about: "as it was sent", bytes, check, missing };
  return { title, steps: [base, thumbprint ?? [], signature].flat() };
}
