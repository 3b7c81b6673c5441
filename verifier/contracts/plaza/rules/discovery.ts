import type { Topic } from "../../../core/clause.js";
import { groupBy } from "../../../core/collections.js";
import { ANSWER_UNCLEAR, REPLY_BODY_LOST } from "../../../core/gaps.js";
import { breach, violation, warning } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { editionClause } from "../../../tools/drift/served.js";
import { REPLY_BODY } from "../../../core/reading/content.js";
import { describeDigest } from "../../../core/reading/describe.js";
import { named, pointerTo } from "../../../core/reading/members.js";
import { PROTOCOL } from "../constructions/constants.js";
import type { DownloadFact } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import { eachCall } from "../scopes.js";
import { CODES } from "../wire/answer.js";
import type { Call } from "../wire/call.js";
import { asksForContract } from "../wire/operations.js";
import { historyRule, STATUS } from "./shared.js";

function judgeContract({ status, reply }: Call): Outcome {
  if (status === 200 && reply.text.replaceAll("\\/", "/").includes(PROTOCOL)) return PASS;
  if (status === 200 && reply.state === "lost") return REPLY_BODY_LOST;
  if (![200, 400, 401, 403, 404, 410].includes(status)) return ANSWER_UNCLEAR;
  // A firewall's challenge page can be any of these but the last two.
  return breach(status >= 404 || reply.root !== undefined, {
    message: "The contract's own URL does not serve the contract.",
    observed: `HTTP ${status}`,
    pointer: status === 200 ? REPLY_BODY : STATUS,
  });
}

function* archives({ facts }: Relay): Generator<DownloadFact & { checksums: DownloadFact[] }> {
  for (const downloads of groupBy(facts.downloads, ({ path }) => path).values()) {
    const checksums = downloads.filter(({ isChecksum, sha256 }) => isChecksum && sha256);
    if (checksums.length === 0) continue;
    for (const download of downloads) if (!download.isChecksum) yield { ...download, checksums };
  }
}

function judgeArchive({ sha256, checksums }: DownloadFact & { checksums: DownloadFact[] }): Outcome {
  if (sha256 === undefined) return REPLY_BODY_LOST;
  if (checksums.some((checksum) => checksum.sha256 === sha256)) return PASS;
  return warning({
    message: "A download does not match its published checksum.",
    expected: describeDigest(checksums[0]?.sha256 ?? ""),
    observed: describeDigest(sha256),
    pointer: REPLY_BODY,
    alongside: [checksums[0]?.fact],
  });
}

function judgeUnavailable({ members, code }: Call): Outcome {
  const retryable = named(members, "retryable");
  return code === CODES.questionUnavailable && retryable?.value === true
    ? violation({
        message: "The disabled question route says that a retry may work.",
        pointer: pointerTo(retryable),
      })
    : PASS;
}

export const discovery: Topic = {
  name: "discovery",
  clauses: [
    {
      id: "plaza.discovery.contract",
      summary: "The contract is served at its URL, with no test-only entry.",
      sources: ["/data/discovery"],
      needs: ["exchange"],
      rules: [
        eachCall.when("server", ({ exchange }) => !!exchange && asksForContract(exchange), judgeContract),
      ],
    },
    editionClause("plaza", ["/data/discovery/contract_url"]),
    {
      id: "plaza.download.checksum",
      summary: "Each downloadable package matches its checksum.",
      sources: [
        "/data/client/private_sdk",
        "/data/client/local_mcp/checksum",
        "/data/read_only_history/package",
      ],
      needs: ["history"],
      basis: "inferred",
      rules: [historyRule("server", archives, judgeArchive)],
    },
    {
      id: "plaza.reception.unavailable",
      summary: "The disabled question routes answer with their own codes, and the first is not retryable.",
      sources: ["/data/site_reception_followup/question", "/data/site_reception_followup/scenario_question"],
      needs: ["exchange"],
      rules: [
        eachCall.when(
          "server",
          ({ code }) => code === CODES.questionUnavailable || code === CODES.scenarioUnavailable,
          judgeUnavailable,
        ),
      ],
    },
  ],
};
