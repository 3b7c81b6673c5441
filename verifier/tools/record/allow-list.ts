// Decides which values a recording keeps: those that HTTP or a contract needs, and those that cannot be a secret.
import { TOKEN_MASK } from "../../base/masks.js";
import { CONTRACTS } from "../../contracts/index.js";
import type { Allowance, AllowList } from "../../core/allow-list.js";

function ofContracts<Part extends Exclude<keyof AllowList, "secretMembers">>(
  part: Part,
): AllowList[Part][number][] {
  return CONTRACTS.flatMap(({ allowList }): AllowList[Part][number][] => [...allowList[part]]);
}

/** The build copies this table into the mitmproxy addon. */
export const RULES = {
  headers: [
    /^(:(authority|method|scheme|status)|host|date|age|expires|last-modified|retry-after|allow|vary|pragma)$/i,
    /^(accept(-encoding|-ranges)?|content-(type|length|encoding|range)|range|cache-control)$/i,
    /^(connection|keep-alive|te|transfer-encoding|upgrade|expect|access-control-request-method)$/i,
    ...ofContracts("headers"),
  ],
  forms: ofContracts("forms"),
  parameters: ofContracts("parameters"),
  members: ofContracts("members"),
  replyMembers: ofContracts("replyMembers"),
  prose: ofContracts("prose"),
  replyProse: ofContracts("replyProse"),
  signedMembers: ofContracts("signedMembers"),
  documents: ofContracts("documents"),
  /** A pseudonym stays, so that an extract of a recording keeps its tags. */
  pseudonym: /^(anonk?[0-9a-f]* ?|~{1,4} ?|\*+)$/,
  /** Nothing, a flag, a small count, a date or a time. */
  harmless:
    /^(true|false|null|\d{0,3}|\d{4}-(W\d\d|\d\d-\d\d([T ][\d:.,]{5,20} ?(Z|UTC|[+-][\d:]{2,5})?)?)|\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT)$/i,
  /** No value is kept for lack of such a name. It outranks an allowance, and has the value's echoes replaced too. */
  credential:
    /(token|secret|passw(or)?d|passphrase|credentials?|session(.?(id|key))?|jwt|bearer|cookie|authorization|(api|access|private|secret|auth|subscription).?key|(^|[^a-z])(auth|sid|pin|otp))$/i,
  /** In a header or a query, so does this. */
  key: /^(?!.*(public|idempoten|request))(.*[-_])?key$/i,
  /** Such a member means what its parent's name says. */
  nameless: /^(id|value|key|code|data)$/i,
  signature: /signature$|(^|[-_])sig$/i,
  /** Letters with digits, frequent changes of case, or sheer length. */
  random: /^(?=.*\d).*[A-Za-z]|^(.*?[a-z][A-Z]){4}|[A-Za-z0-9]{32}/,
  /** Words in snake case or camel case. Any other name may be a token that keys a map. */
  plainName: /^[a-z]{1,20}((_[a-z]|[A-Z][a-z])[a-z]{0,20}){0,8}(_?[a-z]?\d{1,3}[a-z]{0,3})?$/,
  cookieAttribute:
    /^\s*((expires|max-age|domain|path|samesite|priority)=|(secure|httponly|partitioned)\s*$)/i,
  masked: TOKEN_MASK,
} as const;

/** A `document` is a reply that anyone may read. */
export type Place = "query" | "request" | "reply" | "document";
export type Treatment = "keep" | "prose" | "replace" | "credential";

export function matches(patterns: readonly RegExp[], text: string): boolean {
  return patterns.some((pattern) => pattern.test(text));
}

export function allows(allowances: readonly Allowance[], name: string, value: string): boolean {
  return allowances.some(([names, values]) => names.test(name) && values.test(value));
}

export function isPublic(value: string): boolean {
  return RULES.pseudonym.test(value) || matches(RULES.forms, value);
}

export function treatmentOf(place: Place, name: string, value: string): Treatment {
  const isIn = (allowances: readonly Allowance[]): boolean => allows(allowances, name, value);
  if (value === "" || isPublic(value)) return "keep";
  const isCredential = RULES.credential.test(name) || (place === "query" && RULES.key.test(name));
  // A document may describe a credential in a sentence.
  if (place === "document") return isCredential && !value.includes(" ") ? "credential" : "keep";
  if (isCredential) return "credential";
  if (RULES.harmless.test(value)) return "keep";
  if (place === "query") return isIn(RULES.parameters) ? "keep" : "replace";
  if (isIn(RULES.members) || (place === "reply" && isIn(RULES.replyMembers))) return "keep";
  return isIn(RULES.prose) || (place === "reply" && isIn(RULES.replyProse)) ? "prose" : "replace";
}
