// What `verify` prints.
import { counted, firstFew, shortened } from "../../base/words.js";
import { gradeOf } from "../findings.js";
import { headlineOf } from "../headline.js";
import { recorderNotes, scopeFacts } from "../scope.js";
import { formatIssued, type Attestation } from "../signing/index.js";
import { bullet, field, fields, paragraph, type Paint } from "../text/layout.js";
import { upgraded, upgradedGate } from "../upgrade.js";
import type { Difference } from "./differences.js";
import type { Reproduction } from "./reproduce.js";
import type { Unreproduced } from "./without-keys.js";
import type { Verification } from "./index.js";

const MOST_LISTED = 12;
const LONGEST_VALUE = 120;

const INPUT_WORDS = {
  matches: "is the file that was audited",
  changed: "differs from the file that was audited",
  unknown: "is none of the audited files",
  "not-given": "was not given, so it was not checked",
};

/** The report.json that lies beside the signed report. */
export interface UnsignedCopy {
  readonly path: string;
  readonly isSame: boolean;
}

export interface Paths {
  readonly report: string;
  readonly key: string;
  readonly copy?: UnsignedCopy | undefined;
}

function details(
  { report, gate, issued }: Attestation,
  { signer, inputs }: Verification,
  key: string,
): string[] {
  return [
    ...field("signer", [key, `(${signer.algorithm})`]),
    ...field("key sha256", signer.sha256),
    ...field("issued", `${formatIssued(issued)}, by wireproof ${report.tool.version}`),
    ...scopeFacts(report, gate).flatMap(([label, text]) => field(label.toLowerCase(), text)),
    ...inputs.flatMap(({ name, status }) => field("input", [name, INPUT_WORDS[status]])),
    ...fields("recorder", firstFew(recorderNotes(upgraded(report)), MOST_LISTED)),
    ...field("it says", headlineOf(report, upgradedGate(gate)).sentence),
    ...field("gate", gate.passed ? "passed" : "did not pass"),
    ...fields("", gate.shortfalls ?? report.insufficient),
  ];
}

export function signatureSection(result: Verification, { report, key, copy }: Paths, paint: Paint): string[] {
  const { signed, verified, reproduction } = result;
  const refused = paint("red", "NOT VERIFIED");
  if (!signed)
    return [
      refused,
      ...paragraph([report, "was cut short or changed after signing,", `or ${key} is not its signer's key.`]),
    ];
  if (copy?.isSame === false)
    return [
      refused,
      ...paragraph([
        copy.path,
        "is not the signed report: do not rely on it.",
        "Move it away to verify",
        report,
        "alone.",
      ]),
      ...details(signed, result, key),
    ];
  const opening =
    verified || reproduction
      ? [
          paint(verified ? "green" : "bold", "AUTHENTIC"),
          ...paragraph([report, "is unchanged since it was signed."]),
        ]
      : [refused, ...paragraph([report, "is authentic, but is not about every input given."])];
  return [
    ...opening,
    ...details(signed, result, key),
    ...field("copy", copy && [copy.path, "is the signed report"]),
  ];
}

function describeValue(value: unknown): string {
  return shortened(JSON.stringify(value) ?? "nothing", LONGEST_VALUE);
}

function describeDifference({ where, signed, reproduced }: Difference): string {
  if (typeof signed === "object" && reproduced === undefined) return `Only the signed report has ${where}.`;
  if (typeof reproduced === "object" && signed === undefined) return `The signed report lacks ${where}.`;
  return `In ${where}, the signed report has ${describeValue(signed)}, and this run gives ${describeValue(reproduced)}.`;
}

function describeLeft({ clauses, findings, excerpts }: Unreproduced): string[] {
  const described = findings.map((each) => `${gradeOf(each)} under ${each.clause}: ${each.message}`);
  return [
    ...paragraph(
      "The report was made with secret keys. All that needs none is the same in a new audit, and the gate follows from the report. These duties of the client are left on the signer's word: --keys FILE checks them too.",
    ),
    ...fields("clauses", clauses.length > 0 ? clauses : ["none"]),
    ...fields(
      "findings",
      described.length > 0 ? firstFew(described, MOST_LISTED) : ["none reported under them that needs a key"],
    ),
    ...field("excerpts", excerpts > 0 ? `${excerpts} that such findings may have shaped` : undefined),
  ];
}

export function reproductionSection(reproduction: Reproduction, paint: Paint): string[] {
  switch (reproduction.status) {
    case "reproduced":
      return [
        paint("green", "REPRODUCED"),
        ...paragraph("A new audit gives the same report and the same gate."),
      ];
    case "reproduced-without-keys":
      return [paint("yellow", "REPRODUCED WITHOUT KEYS"), ...describeLeft(reproduction.left)];
    case "cannot-reproduce":
      return [
        paint("red", "CANNOT REPRODUCE"),
        ...reproduction.obstacles.flatMap(({ message }) => bullet(message)),
      ];
    case "differs": {
      const { differences, onlyByKeys } = reproduction;
      const cause = onlyByKeys
        ? " All that needs no key is the same, so the keys in use (--keys, AGENT_HAPPINESS_SEED_B64) may not be the auditor's."
        : "";
      return [
        paint("red", "NOT REPRODUCED"),
        ...paragraph(
          `A new audit differs from the signed one in ${counted(differences.length, "place")}.${cause}`,
        ),
        ...firstFew(differences.map(describeDifference), MOST_LISTED).flatMap(bullet),
      ];
    }
  }
}
