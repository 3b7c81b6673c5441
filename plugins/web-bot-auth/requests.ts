// The checks of a signed request. `weighed` adds what each of their breaches rests on.
import {
  breach,
  EXACT_BYTES,
  ourReading,
  parseJsonBody,
  PASS,
  REQUEST_BODY_LOST,
  undecided,
  undeclared,
} from "../../verifier/contract.js";
import type { BreachDetails, Claim, Exchange, Occasion, Outcome } from "../../verifier/contract.js";
import { authorityOf, identityOf, isOpen, withHost } from "./base.js";
import { ALGORITHMS } from "./keys.js";
import {
  clocksOf,
  digestFits,
  ifLocal,
  MASKED,
  OLDER_DRAFT,
  RECOMMENDED,
  showsProxy,
  SKEW,
  THUMBPRINT,
} from "./shared.js";
import {
  agentsIn,
  bytesIn,
  coverageOf,
  holdsMask,
  LONGEST_HEADER,
  masksIn,
  membersOf,
  otherSigners,
  TAG,
} from "./signatures.js";
import type { Signature } from "./signatures.js";
import { signedTexts, type Verdict } from "./verify.js";

/** `all` has other protocols' signatures too. */
export type Request = Exchange & Occasion & Record<"own" | "all", readonly Signature[]>;
/** `namesAgentsKey` says that it covers Signature-Agent, and that its keyid is one of that agent's. */
export type Signed = Request & Signature & Verdict & { readonly namesAgentsKey: boolean };
export type Check = (signed: Signed) => Outcome | undefined;

const DAY = 86_400;
/** No lawful signature is made thousands of years from now. */
const IN_MILLISECONDS = 1e12;
/** The thumbprints of the four keys in RFC 9421, appendix B.1. */
const TEST_KEYS: readonly unknown[] = [
  "BHj8s0GPnMEQtkaULIM-PLgEhLBbuGUQ1vMxmBWZzEo",
  "oD0HwocPBSfpNy5W3bpJeyFGY_IQ_YpqxSjQ3Yd-CLA",
  "ydQXMtvbsOsZyFir-Y7A8t7fKEM1gbKPvyFkdpu4fvI",
  "poqkLGiymh_W0uP6PZFw-dvez3QJT5SolqXBCW38r0U",
];
/** Of all that looks like a mask, wireproof's own pseudonyms, and what no client would send. */
const PSEUDONYM = /\banon|^~|\*{12}/;
const SURE_MASK = /REDACTED|\*{3}|\[(redacted|Filtered|FILTERED)/;

const KEY_UNKNOWN = undecided(
  "The signature's key is neither in the profile nor in a directory of its agent in the inputs.",
  "Add a fetch of the agent's directory to the inputs, or list the key under web-bot-auth.keys in a profile.",
  "--profile",
);
const TOO_LONG = undecided(
  "A signature header is longer than 16 KiB, and was read only that far.",
  "Send fewer signatures.",
);
const MALFORMED = undecided(
  "A signature is malformed, or covers what is not there.",
  "See the findings about its form.",
);
const UNREPEATABLE = undecided(
  "The signature has an unknown algorithm, or covers a trailer or a spelling that captures do not keep.",
  "Check it with the signer's own verifier.",
);
const OTHER_PROTOCOL = ourReading("Without the tag web-bot-auth, the signature may be another protocol's.");
const OPEN_DUTY = { given: [ourReading("The draft leaves it to the origin whether to check this.")] };
const UNCHANGED = undeclared({
  statement: "No other signer of the request changed what this signature covers.",
  otherwise: "An intermediary changed a covered value, signed the result, and left this signature as it was.",
  remedy: "Record the request before it reaches the other signer.",
});
const UNMASKED = undeclared({
  statement: "What looks like a mask in this request is what the client sent.",
  otherwise: "The recorder replaced a value that the signature depends on.",
  remedy: "Record the request with wireproof record.",
});

const at = (header: string): { pointer: string } => ({ pointer: `/request/headers/${header}` });
const flaw = (message: string, details?: Partial<BreachDetails>): Outcome =>
  breach({ ...at("signature-input"), ...details, message });

/** The signer's own key bears out what was recorded, so no recorder made it up. */
const isAttested = ({ valid, cause }: Verdict): boolean =>
  !!valid || /^(base|algorithm|key)$/.test(cause?.[0] ?? "");

/** The other signers who may have spoilt this signature. A capture does not show which one did. */
export function suspectsOf(signed: Signed): Signature[] {
  const isBroken = (signed.diagnose ?? "problem" in signed.lines) && !isAttested(signed);
  return isBroken ? otherSigners(signed, signed.all) : [];
}

/** To spoil it is lawful, except for a signer who is bound by the draft and covers it too. */
function ifUnchanged(signed: Signed): Claim | false {
  const mayChange = (other: Signature): boolean =>
    other.parameters.tag !== TAG || !coverageOf(other, "signature").includes(signed.label);
  return suspectsOf(signed).some(mayChange) && UNCHANGED;
}

/** A sure mask in `texts` excuses a flaw. A guess, or a mask in what only `mayMatter`, leaves it unproven. */
function unlessMasked(
  outcome: Outcome,
  { recordedBy }: Exchange,
  texts: readonly (string | undefined)[],
  mayMatter: typeof texts = [],
): Outcome {
  const masksOf = (list: typeof texts): string[] =>
    list.flatMap(masksIn).filter((mask) => !recordedBy || PSEUDONYM.test(mask));
  const masks = masksOf(texts);
  if (outcome.kind !== "breach") return masks.length > 0 ? MASKED : outcome;
  if (masks.some((mask) => PSEUDONYM.test(mask) || SURE_MASK.test(mask))) return MASKED;
  const isInDoubt = masks.length + masksOf(mayMatter).length > 0;
  return isInDoubt ? { ...outcome, given: [...new Set([...(outcome.given ?? []), UNMASKED])] } : outcome;
}

export function weighed(outcome: Outcome | undefined, signed: Signed): Outcome | undefined {
  if (outcome?.kind !== "breach") return outcome;
  const { isSurplus = isAttested(signed), given = [] } = outcome;
  const isOurs = String(signed.parameters.tag) === TAG || signed.namesAgentsKey;
  const doubts = [!isSurplus && EXACT_BYTES, !isOurs && OTHER_PROTOCOL];
  const whole = { ...outcome, isSurplus, given: [...new Set([...given, ...doubts])] };
  return isSurplus ? whole : unlessMasked(whole, signed, [signed.written]);
}

// Its form, and whether it verifies.

export function inputsParse({ headers, own }: Request): Outcome | undefined {
  const [input = "", output = ""] = [headers.get("signature-input"), headers.get("signature")];
  if (Math.max(input.length, output.length) > LONGEST_HEADER) return TOO_LONG;
  const fail = (message: string): Outcome =>
    holdsMask(input) ? MASKED : flaw(message, { given: [EXACT_BYTES] });
  const members = membersOf(input);
  const count = (label: string): number => members.filter((each) => each.label === label).length;
  const malformed = members.filter(({ value }) => !Array.isArray(value?.[0]));
  if (malformed.some(({ label, text }) => own.length === 0 || (label + text).includes(TAG)))
    return fail("Signature-Input is not a dictionary of component lists.");
  if (own.some(({ label }) => count(label) > 1)) return fail("Two signatures have one label.");
  const orphans = membersOf(output).flatMap((each) =>
    bytesIn(each) && count(each.label) === 0 ? each.label : [],
  );
  if (members.length === 0 && orphans.length > 0) return fail("Signature is sent without Signature-Input.");
  // Without a member of Signature-Agent, it may be another protocol's.
  const isOurs = agentsIn(headers).some(({ label }) => orphans.includes(label));
  return isOurs ? fail("Signature-Input has no member under a label of Signature.") : undefined;
}

export const outputParses: Check = ({ bytes, output, headers }) => {
  const header = headers.get("signature") ?? "";
  if (bytes) return PASS;
  if (header.length > LONGEST_HEADER) return undefined;
  if (holdsMask(header)) return MASKED;
  if (!output) return flaw("Signature has no member under a label of Signature-Input.", at("signature"));
  const cause = /[-_]/.test(output.text)
    ? "It is in base64url, where base64 with + and / belongs."
    : undefined;
  return flaw("A signature is not base64 between colons.", { ...at("signature"), diagnose: () => cause });
};

export const componentsExist: Check = (signed) => {
  const { lines, headers, query } = signed;
  if (!("problem" in lines)) return PASS;
  const { problem, part = "" } = lines;
  if (!part) return flaw(problem);
  const outcome = flaw(problem, { ...(part !== "url" && at(part)), given: [ifUnchanged(signed)] });
  return unlessMasked(outcome, signed, [part === "url" ? query : headers.get(part)]);
};

export const signatureVerifies: Check = (signed) => {
  const { valid, cause, parameters, bytes, headers } = signed;
  const isUnknown = parameters.alg !== undefined && !ALGORITHMS.has(parameters.alg);
  if (parameters.alg === "hmac-sha256") return undefined;
  if (valid && !isUnknown) return bytes && PASS;
  if (valid) {
    const given = [ourReading("The registry of algorithms may have grown since RFC 9421.")];
    return flaw("The signature verifies, and alg is not a registered name.", { given });
  }
  const failure = failureOf(signed, isUnknown);
  // A forwarded host counts only if a gateway also replaced Host.
  const hosts = [headers.get("forwarded"), headers.get("x-forwarded-host")];
  return cause
    ? failure
    : unlessMasked(failure, signed, signedTexts(signed, { ...signed, reply: undefined }), hosts);
};

function failureOf(signed: Signed, hasUnknownAlg: boolean): Outcome {
  const { lines, cause, diagnose, parameters, bytes, headers } = signed;
  if ("problem" in lines || !bytes) return MALFORMED;
  if (!diagnose) return KEY_UNKNOWN;
  // An Ed25519 key signs in one way only, whatever the algorithm is called.
  const mayBeOther = hasUnknownAlg && !/ed25519|eddsa/i.test(String(parameters.alg));
  if (!cause && (mayBeOther || isOpen(lines))) return UNREPEATABLE;
  const proxy =
    headers.has("via") && !isAttested(signed) && "Via shows a proxy, which may have changed a covered value.";
  return flaw(`The signature does not verify${cause ? `, for a mismatch in its ${cause[0]}` : ""}.`, {
    ...at("signature"),
    given: [ifUnchanged(signed)],
    diagnose: () => [diagnose(), proxy].filter(Boolean).join(" ") || undefined,
  });
}

export const digestMatches: Check = ({ covered, headers, body }) => {
  const header = headers.get("content-digest");
  const fits = coverageOf({ covered }, "content-digest").length > 0 ? digestFits(header, body) : undefined;
  if (fits !== false) return fits && PASS;
  if (holdsMask(header)) return MASKED;
  if (body.state === "damaged" || headers.has("content-encoding")) return REQUEST_BODY_LOST;
  const texts = [0, 2].map((indent) => JSON.stringify(parseJsonBody(body)?.value, null, indent) ?? body.text);
  const isRespelt = texts.some((text) => digestFits(header, { text }));
  return flaw("The covered Content-Digest is not that of the body.", {
    ...OPEN_DUTY,
    pointer: "/request/body",
    isSurplus: false,
    diagnose: () => (isRespelt ? "The body was serialised again after it was hashed." : undefined),
  });
};

// Its parameters.

export const hasTag: Check = ({ parameters }) =>
  parameters.tag === TAG
    ? PASS
    : flaw("The tag is not the string web-bot-auth.", { given: [OTHER_PROTOCOL] });

export const hasTimes: Check = ({ parameters, written }) => {
  const unquoted = written.replace(/"(?:[^"\\]|\\.)*"/g, "");
  for (const name of ["created", "expires"]) {
    if (parameters[name] === undefined) return flaw(`The signature has no ${name}.`);
    if (!Number.isInteger(parameters[name]) || new RegExp(`;${name}=\\d+\\.`).test(unquoted))
      return flaw(`The signature's ${name} is not an integer.`);
  }
  if (Number(parameters.created) < IN_MILLISECONDS) return PASS;
  return flaw("The signature's created is not a time in seconds.", {
    diagnose: () => "It is in milliseconds.",
  });
};

function timed(check: (created: number, expires: number, request: Exchange) => Outcome): Check {
  return (signed) => {
    const { created, expires } = signed.parameters;
    return hasTimes(signed) === PASS ? check(Number(created), Number(expires), signed) : undefined;
  };
}

export const lastsADay = timed((created, expires) => {
  if (expires - created <= DAY) return PASS;
  const cause = expires >= IN_MILLISECONDS ? "Its expires is in milliseconds." : undefined;
  return flaw("The signature lasts more than 24 hours.", { given: [RECOMMENDED], diagnose: () => cause });
});

export const isFresh = timed((created, expires, request) => {
  const clocks = clocksOf(request);
  if (expires < created) return flaw("The signature expires before it was created.", OPEN_DUTY);
  if (Math.min(...clocks) > expires + SKEW) return flaw("The signature had expired.", OPEN_DUTY);
  return Math.max(...clocks) < created - SKEW ? flaw("The signature is dated ahead.", OPEN_DUTY) : PASS;
});

export const namesThumbprint: Check = ({ parameters: { keyid, alg }, valid, key }) => {
  if (keyid === undefined) return flaw("The signature has no keyid.");
  if (keyid === key?.thumbprint) return PASS;
  if (alg === "hmac-sha256") return undefined;
  const text = typeof keyid === "string" ? keyid : "";
  if (THUMBPRINT.test(text) && !valid) return KEY_UNKNOWN;
  const isPadded = /^[\w+/-]{43}=?$/.test(text) && !THUMBPRINT.test(text);
  const cause = isPadded
    ? "It is padded, or in plain base64."
    : "It is a name, or a digest of something else.";
  return flaw("The keyid is not the key's SHA-256 thumbprint in base64url.", { diagnose: () => cause });
};

export const isAsymmetric: Check = ({ parameters: { alg }, bytes, valid }) => {
  if (alg === "hmac-sha256") return flaw("The signature is an HMAC.", { isSurplus: true });
  // No asymmetric algorithm of RFC 9421 or JOSE signs in so few bytes.
  if (bytes?.length === 32)
    return ALGORITHMS.has(alg) ? MALFORMED : flaw("The signature has 32 bytes, as only an HMAC does.");
  return valid || ALGORITHMS.has(alg) ? PASS : KEY_UNKNOWN;
};

export const isNoTestKey: Check = ({ key, parameters }) => {
  if (!TEST_KEYS.includes(key?.thumbprint ?? parameters.keyid)) return key && PASS;
  const given = [ourReading("A capture does not show whether it is of production.")];
  return flaw("The key is one of RFC 9421's examples, whose private half is public.", { given });
};

// Who signs, for which origin, and over what channel.

/** A member of Signature-Agent can only be this signature's: it is under its label, or is nobody's. */
function leavesAgentOut({ label: own, all, headers }: Signed): boolean {
  const taken = all.flatMap((each) => [each, ...each.agents]).map(({ label }) => label);
  return agentsIn(headers).some(({ label }) => label === own || !taken.includes(label));
}

export const sendsAgent: Check = (signed) => {
  const keys = coverageOf(signed);
  const older = { ...at("signature-agent"), given: [OLDER_DRAFT] };
  if (keys.length === 0)
    return leavesAgentOut(signed) ? undefined : flaw("The signer sends no Signature-Agent.", older);
  if ("problem" in signed.lines) return undefined;
  if (keys.includes(signed.label)) return PASS;
  if (keys.includes(undefined))
    return flaw("Signature-Agent is a bare string, or is covered as a whole.", older);
  const relabelled = { ...older, given: [ourReading("A proxy may relabel a signature.")] };
  return flaw("The covered member of Signature-Agent is not under the signature's label.", relabelled);
};

export const coversAgent: Check = (signed) => {
  if (coverageOf(signed).length === 0)
    return leavesAgentOut(signed) ? flaw("Signature-Agent is sent and not covered.") : undefined;
  // Relabelling explains why it covers another member, but not why nobody covers the one under its label.
  const keys = signed.all.flatMap((each) => coverageOf(each));
  const isSent = agentsIn(signed.headers).some(({ label }) => label === signed.label);
  if (!isSent || keys.includes(signed.label) || keys.includes(undefined)) return PASS;
  // A member that nothing covers is not borne out by the signature.
  return flaw("The member of Signature-Agent under the signature's label is not covered.", {
    isSurplus: false,
  });
};

export const agentIsHttps: Check = ({ agents, valid }) => {
  for (const { label, text, value } of agents) {
    const url = typeof value?.[0] === "string" ? value[0] : undefined;
    if (url && /^https:\/\/\S+$/i.test(url) && URL.canParse(url)) continue;
    if (!valid && holdsMask(label + text)) return MASKED;
    const details = { ...at("signature-agent"), isSurplus: !!valid, given: [ifLocal(url ?? "")] };
    return flaw(`Signature-Agent holds no ${url === undefined ? "quoted string" : "https URL"}.`, details);
  }
  return agents.length > 0 ? PASS : undefined;
};

export const coversWholeChain: Check = (signed) => {
  const inner = signed.all.filter(({ label }) => coverageOf(signed, "signature").includes(label));
  if (inner.length === 0) return undefined;
  if (inner.some(({ label }) => !coverageOf(signed, "signature-input").includes(label)))
    return flaw("Another signature is covered without its member of Signature-Input.");
  const own = new Set(signed.covered.map(identityOf));
  if (inner.every(({ covered }) => covered.every((item) => own.has(identityOf(item))))) return PASS;
  return flaw("Another signature is covered without all of its components.");
};

export const coversOrigin: Check = ({ covered }) =>
  covered.some(([name]) => name === "@authority" || name === "@target-uri")
    ? PASS
    : flaw("Neither @authority nor @target-uri is covered.");

const WITHOUT_TLS = { pointer: "/request/url", given: [RECOMMENDED] };

export const sendsOverTls: Check = ({ origin, valid }) => {
  if ([origin, valid?.origin].some((each) => each?.startsWith("https:"))) return PASS;
  return ifLocal(origin) ? undefined : flaw("A signature was sent without TLS.", WITHOUT_TLS);
};

export const servesOverTls: Check = (signed) => {
  const status = signed.reply?.status ?? 500;
  if (sendsOverTls(signed)?.kind !== "breach" || status >= 500) return undefined;
  return status >= 300 ? PASS : flaw("A signed request was served without TLS.", WITHOUT_TLS);
};

export const keepsAuthority: Check = (signed) => {
  const { headers, origin, valid } = signed;
  if (!valid || !showsProxy(signed) || coversOrigin(signed) !== PASS) return undefined;
  const received = URL.parse(withHost(valid.origin, headers.get("host") ?? authorityOf(origin)));
  if (!received || received.origin === valid.origin) return PASS;
  return flaw("The signature verifies only for the host that a proxy forwarded, and not for Host.", {
    ...at("host"),
    given: [ourReading("The proxy may verify signatures itself, or the origin may read the forwarded host.")],
  });
};
