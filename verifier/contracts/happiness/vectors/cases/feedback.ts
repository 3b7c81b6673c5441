import {
  anyAnswer,
  invalid,
  jsonOf,
  jsonSpelling,
  missingMemberCases,
  suite,
  valid,
  type Draft,
  type Suite,
} from "../../../common/vectors/drafts.js";
import type { Values } from "../../../common/vectors/op.js";
import { EMOJI } from "./specimens.js";

const REPORT = {
  spec: "ag3nt-feedback:v1",
  target_app: "agenthappiness",
  kind: "bug",
  subject: "Paging",
  body: "A page came twice.",
};
const LIMITS = { subject: 200, body: 8000, expected: 2000, observed: 2000 };

const report = (changes: object): Values => jsonOf(REPORT, changes);

/** Text of so many UTF-8 bytes, in far fewer characters. */
function filler(bytes: number): string {
  return "\u65e5".repeat(Math.floor(bytes / 3)) + "a".repeat(bytes % 3);
}

function ofSize(bytes: number): Values {
  return report({ body: filler(bytes - jsonOf(REPORT, { body: "" }).json.length) });
}

function limitCases([name, most]: [string, number]): Draft[] {
  return [
    valid(
      `${name}-${most}`,
      "Catches an exclusive limit, or a count of UTF-16 units or bytes.",
      report({ [name]: EMOJI + "a".repeat(most - 1) }),
    ),
    invalid(
      `${name}-${most + 1}`,
      "Catches text cut to fit, or a limit one too high.",
      report({ [name]: "a".repeat(most + 1) }),
    ),
  ];
}

const CASES = [
  valid("least", "Catches an optional member taken as required.", report({})),
  ...["feature", "friction", "praise", "security", "other"].map((kind) =>
    valid(`kind-${kind}`, "Catches a kind missing from the list.", report({ kind })),
  ),
  invalid("kind-unlisted", "Catches any text taken for a kind.", report({ kind: "question" })),
  ...missingMemberCases(REPORT, ["kind", "subject", "body"]),
  invalid("subject-number", "Catches a number coerced to text.", report({ subject: 7 })),
  ...Object.entries(LIMITS).flatMap(limitCases),
  invalid("lone-surrogate", "Catches malformed text sent escaped, or replaced.", report({ body: "a\ud83d" })),
  anyAnswer(
    "lone-surrogate-in-context",
    "The ban on malformed text may cover the context, or only the four text members.",
    report({ context: { a: ["\ude00"] } }),
  ),
  valid(
    "escaped-pair",
    "Catches an escaped pair taken for two lone surrogates.",
    jsonSpelling(REPORT, "body", '"\\ud83d\\ude42"'),
  ),
  valid(
    "context-object",
    "Catches the size of the context counted with spaces.",
    report({ context: { a: 1, b: [true, null] } }),
  ),
  valid(
    "context-2000-bytes",
    "Catches an exclusive limit, an array refused, or a size counted with escapes.",
    report({ context: [filler(1996)] }),
  ),
  invalid(
    "context-2001-bytes",
    "Catches a count of characters, or one without the brackets and quotes.",
    report({ context: [filler(1997)] }),
  ),
  valid(
    "context-spaced",
    "Catches the context measured as sent, not in canonical form.",
    jsonSpelling(REPORT, "context", `[ "${"a".repeat(1996)}" ]`),
  ),
  invalid("context-text", "Catches any JSON value taken for a context.", report({ context: "release 4" })),
  anyAnswer(
    "context-null",
    "It is no object, but a server may take it for absent.",
    report({ context: null }),
  ),
  valid(
    "request-16384-bytes",
    "Catches an exclusive limit, or 16 KiB taken for 16,000 bytes.",
    ofSize(16384),
  ),
  invalid(
    "request-16385-bytes",
    "Catches a count of characters, or a check of each member alone.",
    ofSize(16385),
  ),
  anyAnswer("empty-subject", "The contract gives no least length.", report({ subject: "" })),
  anyAnswer("unknown-member", "Only the reference client is said to refuse it.", report({ priority: 1 })),
  anyAnswer(
    "no-target-app",
    "It would go to the platform, and the reference client adds it.",
    report({ target_app: undefined }),
  ),
];

export const FEEDBACK_SUITES: Suite[] = [suite("feedback-check", "happiness.feedback.request", CASES)];
