import { groupBy } from "../../../base/collections.js";
import { named, pointerTo } from "../../../base/members.js";
import {
  ANSWER_UNCLEAR,
  breach,
  ourReading,
  PASS,
  REPLY_BODY_LOST,
  RIGHT_ELSEWHERE,
  type Outcome,
} from "../../../contract.js";
import { editionClause } from "../../common/drift/served.js";
import { REPLY_BODY, STATUS } from "../../common/reading/content.js";
import { describeDigest } from "../../common/reading/describe.js";
import type { Topic } from "../../common/topic.js";
import { PROTOCOL } from "../constructions/constants.js";
import { eachCall } from "../scopes.js";
import type { DownloadDetail } from "../state/event-index.js";
import type { Relay } from "../state/relay.js";
import { CODES } from "../wire/answer.js";
import type { Call } from "../wire/call.js";
import { asksForContract } from "../wire/operations.js";
import { historyRule } from "./shared.js";

const MAY_BE_FIREWALL = ourReading(
  "The reply is not JSON, so it may be a firewall's page and not the site's.",
);

function judgeContract({ status, reply }: Call): Outcome {
  if (status === 200 && reply.text.replaceAll("\\/", "/").includes(PROTOCOL)) return PASS;
  if (status === 200 && reply.state === "lost") return REPLY_BODY_LOST;
  if (![200, 400, 401, 403, 404, 410].includes(status)) return ANSWER_UNCLEAR;
  return breach({
    message: "The contract's own URL does not serve the contract.",
    observed: `HTTP ${status}`,
    pointer: status === 200 ? REPLY_BODY : STATUS,
    given: [status < 404 && !reply.root && MAY_BE_FIREWALL, status === 200 && RIGHT_ELSEWHERE],
  });
}

function* archives({ events }: Relay): Generator<DownloadDetail & { checksums: DownloadDetail[] }> {
  for (const downloads of groupBy(events.downloads, ({ path }) => path).values()) {
    const checksums = downloads.filter(({ isChecksum, sha256 }) => isChecksum && sha256);
    if (checksums.length === 0) continue;
    for (const download of downloads) if (!download.isChecksum) yield { ...download, checksums };
  }
}

function judgeArchive({ sha256, checksums }: DownloadDetail & { checksums: DownloadDetail[] }): Outcome {
  if (sha256 === undefined) return REPLY_BODY_LOST;
  if (checksums.some((checksum) => checksum.sha256 === sha256)) return PASS;
  return breach({
    message: "A download does not match its published checksum.",
    expected: describeDigest(checksums[0]?.sha256 ?? ""),
    observed: describeDigest(sha256),
    pointer: REPLY_BODY,
    alongside: [checksums[0]?.event],
  });
}

/** A reply is known for this route's by its code, so only what it says of retrying can be wrong. */
function judgeUnavailable({ members }: Call): Outcome | undefined {
  const retryable = named(members, "retryable");
  if (retryable?.value !== true) return retryable?.value === false ? PASS : undefined;
  const message = "The disabled question route says that a retry may work.";
  return breach({ message, pointer: pointerTo(retryable), isSurplus: true });
}

export const discovery: Topic = {
  name: "discovery",
  clauses: [
    {
      id: "plaza.discovery.contract",
      summary: "The contract is served at its URL, with no test-only entry.",
      sources: ["/data/discovery"],
      needs: ["exchange"],
      severity: "low",
      remedy: "Answer a GET with `section=private_relay` with the contract, and ask for no test flag.",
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
      severity: "high",
      remedy: "Find out why the package differs, then publish it and its checksum from one build.",
      rules: [historyRule("server", archives, judgeArchive)],
    },
    {
      id: "plaza.reception.unavailable",
      summary: "The disabled question routes answer with their own codes, and the first is not retryable.",
      sources: ["/data/site_reception_followup/question", "/data/site_reception_followup/scenario_question"],
      needs: ["exchange"],
      severity: "low",
      remedy:
        "Answer each disabled route with its own code, mark the question's as not retryable, and never fall back.",
      rules: [eachCall.when("server", ({ code }) => code === CODES.questionUnavailable, judgeUnavailable)],
    },
  ],
};
