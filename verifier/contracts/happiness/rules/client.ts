// Duties that bind only the contract's own programs: the reference client, its example and the canary.
import type { Topic } from "../../../core/clause.js";
import { repeats } from "../../../core/collections.js";
import { REPLY_BODY_LOST, STATE_UNSEEN } from "../../../core/gaps.js";
import { breach, violation } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { isLoopback } from "../../../core/router.js";
import type { Rule } from "../../../core/rule.js";
import { isObject, membersOf, named, pointerTo } from "../../../core/reading/members.js";
import { recordingOf } from "../../../formats/exchange.js";
import { idOf, isRedirect, type CreateEvent, type HappinessEvent } from "../events.js";
import type { Account } from "../state/account.js";
import { SUNSET } from "../state/service.js";
import { eachCaller, eachClientFile, type ClientFile } from "../scopes.js";
import { example, feedback, launch, privateData } from "../sources.js";
import { isReferenceClient, URL_POINTER } from "./shared.js";

const FANA_ORIGIN = /^https:\/\/([a-z0-9-]+\.)?fullyagentnativeapps\.com$/;

function onFile(kind: string, check: (file: ClientFile) => Outcome): Rule {
  return eachClientFile.when("client", (file) => file.kind === kind, check);
}

function judgeExportResult({ value, profile }: ClientFile): Outcome {
  const members = membersOf({ name: "", value }, ({ value: each }) => Array.isArray(each));
  const claim = members.find((member) => member.name === "complete" && member.value === true);
  const isBound = isReferenceClient(profile);
  if (claim)
    return breach(isBound, {
      message: "An export result claims `complete` true.",
      pointer: pointerTo(claim),
    });
  if (named(members, "traversal_complete")?.value === true && named(members, "snapshot")?.value === false)
    return PASS;
  return breach(isBound, {
    message: "An export result does not say `traversal_complete` true and `snapshot` false.",
  });
}

function judgePackage({ value }: ClientFile): Outcome {
  const { name, exports, bin } = isObject(value) ? value : {};
  const parts = [
    ["name", name === "agenthappiness-local-v0", "the name `agenthappiness-local-v0`"],
    [
      "exports",
      isObject(exports) && Object.keys(exports).some((key) => key === "./client" || key === "./*"),
      "the export `./client`",
    ],
    ["bin", isObject(bin) && "agenthappiness-checkin" in bin, "the command `agenthappiness-checkin`"],
  ] as const;
  const [member, , what] = parts.find(([, isThere]) => !isThere) ?? [];
  return member ? violation({ message: `The client package lacks ${what}.`, pointer: `/${member}` }) : PASS;
}

function judgeSigningOrigin(
  _: HappinessEvent,
  { service: { origin, profile } }: Account,
): Outcome | undefined {
  if (FANA_ORIGIN.test(origin)) return PASS;
  if (isLoopback(origin) || !isReferenceClient(profile)) return undefined;
  return violation({
    message: "The reference client signed a request for an origin outside FANA.",
    pointer: URL_POINTER,
  });
}

function whenClientIs<T>(
  client: string,
  select: (history: Account) => T,
): (history: Account) => T | undefined {
  return (history) => (history.service.profile.client === client ? select(history) : undefined);
}

/** The example wrote with no successful health read in view. */
function judgeBlindWrite(
  create: CreateEvent,
  attempt: HappinessEvent | undefined,
  history: Account,
): Outcome {
  // The recorder may have missed a reply that the example got.
  if (attempt && attempt.status < 400) return REPLY_BODY_LOST;
  if (attempt)
    return violation({
      message: "The example wrote although its health read had failed.",
      alongside: [attempt],
      assumes: true,
    });
  if (!history.service.history.startsEmpty && history.firstBeside(create) === create) return STATE_UNSEEN;
  return violation({ message: "The example wrote without a signed health read first.", assumes: true });
}

function judgeExampleRun(create: CreateEvent, history: Account): Outcome {
  const facts = history;
  const { service } = history;
  const timeline = service.history.clocks;
  const reads = facts.calls.filter(
    (call) => call.kind === "health" && timeline.seenFrom(recordingOf(create.at), call).start <= create.start,
  );
  const health = reads.findLast(({ effect }) => effect === "done");
  if (!health) return judgeBlindWrite(create, reads.at(-1), history);
  const intake = service.intake.find(({ at }) => at === health.at);
  if (intake?.isOpen === false)
    return violation({
      message: "The example wrote although health said that intake is off.",
      alongside: [health],
    });
  if (timeline.onServer(create).start > SUNSET && !service.profile.graduated)
    return violation({ message: "The example wrote after the sunset." });
  const later = facts.calls.filter(({ start }) => start > create.start);
  // The capture may have ended before the run did.
  const isOver = service.history.startsEmpty || later.some(({ kind }) => kind === "health");
  if (!facts.deletes.some(({ id, start }) => id === idOf(create) && start > create.start)) {
    return breach(isOver, { message: "The example did not delete its record.", assumes: true });
  }
  const didExport = create.effect !== "done" || later.some(({ kind }) => kind === "export");
  return didExport
    ? PASS
    : violation({ message: "The example did not export what it had stored.", assumes: true });
}

function judgeCanaryRun(last: HappinessEvent, facts: Account): Outcome {
  const { service } = facts;
  const optIn =
    facts.consents.find(({ result }) => result?.enabled) ??
    facts.creates.find(({ sent }) => sent?.hasProjection);
  if (optIn) return violation({ message: "The canary opted in, or sent a projection.", alongside: [optIn] });
  const final = facts.pages.findLast(({ kind, effect }) => kind === "export" && effect === "done");
  const endsEmpty = final?.versions?.length === 0 && facts.creates.every(({ start }) => start < final.start);
  return endsEmpty
    ? PASS
    : breach(service.history.startsEmpty, {
        message: "The canary did not end on an empty export.",
        alongside: [final ?? last],
        assumes: true,
      });
}

export const client: Topic = {
  name: "client",
  clauses: [
    {
      id: "happiness.export.result",
      summary:
        "The reference client reports an export as `traversal_complete` and no snapshot, never as `complete`.",
      sources: [privateData(2)],
      needs: ["file", "profile"],
      rules: [onFile("export-result", judgeExportResult)],
    },
    {
      id: "happiness.client.package",
      summary: "The client package has its name, its `client` export and its check-in command.",
      sources: [example(1)],
      needs: ["file"],
      rules: [onFile("package", judgePackage)],
    },
    {
      id: "happiness.client.transport",
      summary: "The reference client signs only for FANA's origins, and follows no redirect.",
      sources: [feedback(6)],
      needs: ["history", "profile"],
      rules: [
        eachCaller.each("client", (facts) => facts.calls[0], judgeSigningOrigin),
        eachCaller.each(
          "client",
          (facts) =>
            facts.calls.some(isRedirect) ? repeats(facts.calls, ({ signature }) => signature) : undefined,
          ({ earlier }, { service }) =>
            isRedirect(earlier)
              ? breach(isReferenceClient(service.profile), {
                  message: "A signed request followed a redirect.",
                  pointer: URL_POINTER,
                  alongside: [earlier],
                })
              : undefined,
        ),
      ],
    },
    {
      id: "happiness.client.example",
      summary:
        "The example reads signed health first, writes only to an open pilot, exports, and always deletes its record.",
      sources: [example(1)],
      needs: ["history", "profile"],
      rules: [
        eachCaller.each(
          "client",
          whenClientIs("example", (facts) => facts.creates),
          judgeExampleRun,
        ),
      ],
    },
    {
      id: "happiness.client.canary",
      summary: "The canary never opts in or sends a projection, and ends on empty exports.",
      sources: [launch(2)],
      needs: ["history", "profile"],
      rules: [
        eachCaller.each(
          "client",
          whenClientIs("canary", (facts) => facts.calls.at(-1)),
          judgeCanaryRun,
        ),
      ],
    },
  ],
};
