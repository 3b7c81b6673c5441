// The clauses of RFC 9421 itself: a signature is well formed, and verifies.
import { isInnerList } from "structured-headers";
import {
  breach,
  EXACT_BYTES,
  ourReading,
  PASS,
  undecided,
  type ClauseDefinition,
  type Outcome,
} from "../../../verifier/contract.js";
import { isOpen } from "../base.js";
import { causeOf } from "../causes.js";
import { ALGORITHMS } from "../keys.js";
import { agentsIn, holdsMask, LONGEST_HEADER, membersOf, TAG } from "../signatures.js";
import {
  clause,
  client,
  eachRequest,
  flaw,
  GENERATING,
  isAttested,
  KEY_UNKNOWN,
  MASKED,
  type Request,
  type Signed,
} from "./shared.js";

function inputsParse({ exchange: { headers }, signatures }: Request): Outcome | undefined {
  const [input = "", output = ""] = [headers.get("signature-input"), headers.get("signature")];
  if (Math.max(input.length, output.length) > LONGEST_HEADER)
    return undecided(
      "A signature header is longer than 16 KiB, and was read only that far.",
      "Send fewer signatures.",
    );
  const members = membersOf(input);
  const fail = (message: string): Outcome =>
    holdsMask(input)
      ? MASKED
      : breach({ message, pointer: "/request/headers/signature-input", given: [EXACT_BYTES] });
  const malformed = members.filter(({ value }) => !value || !isInnerList(value));
  if (malformed.some(({ label, text }) => signatures.length === 0 || (label + text).includes(TAG)))
    return fail("Signature-Input is not a dictionary of component lists.");
  if (signatures.some(({ label }) => members.filter((each) => each.label === label).length > 1))
    return fail("Two signatures have one label.");
  const orphans = membersOf(output).filter(
    ({ label, value }) => value?.[0] instanceof ArrayBuffer && !members.some((each) => each.label === label),
  );
  if (members.length === 0)
    return orphans.length > 0 ? fail("Signature is sent without Signature-Input.") : undefined;
  // Without a member of Signature-Agent, it may be another protocol's.
  return agentsIn(headers).some(({ label }) => orphans.some((each) => each.label === label))
    ? fail("Signature-Input has no member under a label of Signature.")
    : undefined;
}

function outputParses(signed: Signed): Outcome | undefined {
  const { output, exchange } = signed;
  if (output?.value?.[0] instanceof ArrayBuffer) return PASS;
  const header = exchange.headers.get("signature") ?? "";
  if (header.length > LONGEST_HEADER) return undefined;
  if (holdsMask(header)) return MASKED;
  const pointer = "/request/headers/signature";
  if (!output) return flaw(signed, "Signature has no member under a label of Signature-Input.", { pointer });
  const diagnose = (): string | undefined =>
    /[-_]/.test(output.text) ? "It is in base64url, where base64 with + and / belongs." : undefined;
  return flaw(signed, "A signature is not base64 between colons.", { pointer, diagnose });
}

function componentsExist(signed: Signed): Outcome {
  if (!("problem" in signed.lines)) return PASS;
  const { problem, part } = signed.lines;
  if (part === undefined) return flaw(signed, problem);
  const { headers, query } = signed.exchange;
  if (holdsMask(part === "url" ? query : headers.get(part))) return MASKED;
  // Not at the URL, where a short value such as q=a would pass for a pseudonym. Recordings keep a signed query.
  return flaw(signed, problem, part === "url" ? {} : { pointer: `/request/headers/${part}` });
}

export function signatureVerifies(signed: Signed): Outcome | undefined {
  const { lines, valid, failure, cause, parameters, output, exchange } = signed;
  const alg = parameters.get("alg");
  const isUnknown = alg !== undefined && !ALGORITHMS.has(alg);
  if (alg === "hmac-sha256") return undefined;
  if (valid && isUnknown) {
    const given = [ourReading("The registry of algorithms may have grown since RFC 9421.")];
    return flaw(signed, "The signature verifies, and alg is not a registered name.", { given });
  }
  if (valid) return output?.value?.[0] instanceof ArrayBuffer ? PASS : undefined;
  const values = "problem" in lines ? [] : lines.flatMap((line) => line.values);
  const sent = [output?.text ?? exchange.headers.get("signature"), exchange.headers.get("forwarded")];
  if (!cause && [...sent, ...values].some(holdsMask)) return MASKED;
  if ("problem" in lines || !(output?.value?.[0] instanceof ArrayBuffer))
    return undecided(
      "A signature is malformed, or covers what is not there.",
      "See the findings about its form.",
    );
  if (!failure) return KEY_UNKNOWN;
  if (!cause && (isUnknown || isOpen(lines)))
    return undecided(
      "The signature has an unknown algorithm, or covers a trailer or a spelling that captures do not keep.",
      "Check it with the signer's own verifier.",
    );
  const proxy = exchange.headers.has("via")
    ? "Via shows a proxy, which may have changed a covered value."
    : undefined;
  return flaw(
    signed,
    `The signature does not verify${cause ? `, for a mismatch in its ${cause.part}` : ""}.`,
    {
      pointer: "/request/headers/signature",
      diagnose: () =>
        [(cause ?? causeOf(failure, true))?.text, !isAttested(signed) && proxy].filter(Boolean).join(" ") ||
        undefined,
    },
  );
}

export const VALIDITY: ClauseDefinition[] = [
  clause(
    "signature.syntax",
    {
      summary: "Signature and Signature-Input are well formed, and have the same labels.",
      sources: [GENERATING, "rfc9421#section-4"],
      severity: "medium",
      remedy:
        "Serialise both headers as structured-field dictionaries, with one label for each signature in both.",
    },
    eachRequest.always("client", inputsParse),
    client(outputParses),
  ),
  clause(
    "signature.components",
    {
      summary: "Each covered component is in the request, and is listed once.",
      sources: [GENERATING, "rfc9421#section-2.5"],
      severity: "medium",
      remedy: "List each component once, and sign after every covered header has been set.",
    },
    client(componentsExist),
  ),
  {
    ...clause(
      "signature.valid",
      {
        summary: "The signature verifies under the key and the algorithm that it names.",
        sources: [GENERATING, "rfc9421#section-3.1"],
        severity: "high",
        remedy: "Compare the signer's base with the one that wireproof inspect prints.",
      },
      client(signatureVerifies),
    ),
    verifiesSignatures: true,
  },
];
