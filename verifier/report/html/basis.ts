// What the report rests on, and how a reader checks it.
import type { Report, ReportOptions } from "../../../reports/report.schema.js";
import type { Gate } from "../../../reports/statement.schema.js";
import { counted } from "../../base/words.js";
import { judgedText } from "../scope.js";
import { el, type Content } from "./markup.js";
import { codeLines, facts, section } from "./parts.js";

const COVERAGE: Record<ReportOptions["coverage"], string> = {
  undeclared: "Not declared",
  callers: "All of their callers' requests, unaltered and truly timed, on the auditor's word (--faithful)",
  complete: "All of the service's traffic, from an empty start, on the auditor's word (--complete)",
  sampled: "Any part of the traffic (--sampled)",
};

function digest(sha256: string | undefined): Content {
  return sha256 && el("code.note", `SHA-256 ${sha256}`);
}

function digests(items: readonly (readonly [Content, string])[]): Content {
  return el(
    "ul.digests",
    items.map(([title, sha256]) => el("li", el("div", title), digest(sha256))),
  );
}

function settings({ options, tool, statistics }: Report, { policy, baseline, exit_code }: Gate): Content {
  return facts({
    Tool: `${tool.name} ${tool.version}, ${options.engine} engine`,
    "Inputs hold": COVERAGE[options.coverage],
    Judged: options.party ? `Only the ${options.party}` : "Client and server",
    "Secret keys": options.keys ? "Given" : "Not given",
    Profile: digest(options.profile_sha256) ?? "Not given",
    "TLS key log": options.tls_keys && "Given",
    Map: digest(options.map_sha256),
    Policy: digest(policy?.sha256),
    Baseline: digest(baseline?.sha256),
    "Added origins": codeLines(options.origins),
    "Document kind": options.as,
    "Document time": options.at,
    Counts: codeLines(Object.entries(statistics).map(([name, count]) => `${name}: ${count}`)),
    "Exit code": String(exit_code),
  });
}

/** Placeholders stand for the files, so that no name from a report is pasted into a shell. */
function verification({ options }: Report, { policy, baseline }: Gate): Content {
  const verify = "wireproof verify report.dsse.json --key PUB.pem INPUT...";
  const flags = [
    " --plugin PLUGIN".repeat(options.plugins?.length ?? 0),
    options.keys && " --keys FILE",
    options.profile_sha256 && " --profile FILE",
    options.tls_keys && " --tls-keys FILE",
    options.map_sha256 && " --map FILE",
    policy && " --policy FILE",
    baseline && " --baseline REPORT",
  ];
  return [
    el(
      "p",
      "This page is not signed. If the audit was, ask for ",
      el("code", "report.dsse.json"),
      " and the inputs, and get the public key from the signer. This checks the signature and the digests, and writes the page again from what was signed:",
    ),
    el("pre", `${verify} --out checked`),
    el("p", "This audits the inputs again, and compares the result:"),
    el("pre", `${verify} --reproduce`, flags),
    el(
      "p.note",
      "A signature shows who issued a report, and about which files. It does not show that a capture is genuine.",
    ),
  ];
}

export function basisSection(report: Report, gate: Gate): Content {
  return section(
    "basis",
    "Basis of this report",
    el("h3", "Inputs"),
    digests(
      report.inputs.map((input) => [
        [
          el("code", input.name),
          input.format && ` (${input.format})`,
          input.attachments && ` with ${counted(input.attachments.length, "attached file")}`,
          `: ${judgedText(input)}`,
          input.cut_short && el("strong", ", cut short"),
        ],
        input.sha256,
      ]),
    ),
    el("h3", "Contracts"),
    digests(
      report.contracts.map(({ name, title, sha256, matched }) => [
        `${title}${report.options.plugins?.some((each) => each.name === name) ? ` (the plug-in ${name})` : ""}: ${counted(matched, "exchange")}`,
        sha256,
      ]),
    ),
    el("h3", "Settings"),
    settings(report, gate),
    el("h3", "How to verify it"),
    verification(report, gate),
  );
}
