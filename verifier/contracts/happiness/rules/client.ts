// Duties that bind only the contract's own programs: the reference client, its example and the canary.
import { repeats } from "../../../base/collections.js";
import { isObject, membersOf, named, pointerTo } from "../../../base/members.js";
import { isLoopback } from "../../../base/url.js";
import {
  breach,
  EXACT_BYTES,
  isDone,
  ourReading,
  PASS,
  REPLY_BODY_LOST,
  REQUEST_BODY_LOST,
  type Claim,
  type Outcome,
  type Rule,
} from "../../../contract.js";
import { REQUEST_BODY, REQUEST_URL } from "../../common/reading/content.js";
import type { Topic } from "../../common/topic.js";
import { STATE_UNSEEN } from "../../common/undecided.js";
import { idOf, isRedirect, type CreateEvent, type HappinessEvent } from "../events.js";
import { eachCaller, eachClientFile, type ClientFile } from "../scopes.js";
import { example, feedback, launch, privateData } from "../sources.js";
import type { Account } from "../state/account.js";
import { SUNSET } from "../state/service.js";
import { fanaOriginOf } from "../wire/routes.js";
import { isReferenceClient, referenceOnly } from "./shared.js";

const MAY_GO_ON = ourReading("The capture may have ended before the run did.");
/** What is at issue in a program's run is that a request was made at all. */
const marks = [REQUEST_URL];

function onFile(kind: string, check: (file: ClientFile) => Outcome): Rule {
  return eachClientFile.when("client", (file) => file.kind === kind, check);
}

function judgeExportResult({ value, profile }: ClientFile): Outcome {
  const members = membersOf({ name: "", value }, ({ value: each }) => Array.isArray(each));
  const claim = members.find((member) => member.name === "complete" && member.value === true);
  const given = [referenceOnly(profile)];
  if (claim)
    return breach({ given, message: "An export result claims `complete` true.", pointer: pointerTo(claim) });
  if (named(members, "traversal_complete")?.value === true && named(members, "snapshot")?.value === false)
    return PASS;
  return breach({
    given,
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
  return member ? breach({ message: `The client package lacks ${what}.`, pointer: `/${member}` }) : PASS;
}

function judgeSigningOrigin(
  call: HappinessEvent,
  { service: { origin, profile, all } }: Account,
): Outcome | undefined {
  if (fanaOriginOf(origin)) return PASS;
  if (isLoopback(origin) || !isReferenceClient(profile)) return undefined;
  const ledHere = (other: HappinessEvent): boolean => isRedirect(other) && other.signature === call.signature;
  const redirect = call.signature ? all.flatMap(({ events }) => events.filter(ledHere))[0] : undefined;
  const message = "The reference client signed a request for an origin outside FANA.";
  // Unless a redirect sent the client there, it may be an inner host that a recorder behind a gateway saw.
  return breach(
    redirect
      ? { message, marks, alongside: [{ at: redirect.at }] }
      : { message, pointer: REQUEST_URL, given: [EXACT_BYTES] },
  );
}

/** A rule on the runs of one program, which only a profile can name. */
function onRunOf<T extends HappinessEvent>(
  program: string,
  select: (account: Account) => readonly T[],
  check: (event: T, account: Account) => Outcome,
): Rule {
  return eachCaller.each(
    "client",
    (account) => (account.service.profile.client === program ? select(account) : []),
    check,
  );
}

/** What a client knew as it sent `to` cannot have come from a later request. */
function unaskedBetween(from: HappinessEvent, to: HappinessEvent, { history, caller }: Account): Claim {
  return history.nothingUnseen({ callers: [caller], from, to, endsAtSending: true });
}

/** The example wrote with no successful health read in view. */
function judgeBlindWrite(
  create: CreateEvent,
  attempt: HappinessEvent | undefined,
  account: Account,
): Outcome {
  // The recorder may have missed a reply that the example got.
  if (attempt && attempt.status < 400) return REPLY_BODY_LOST;
  if (attempt) {
    const message = "The example wrote although its health read had failed.";
    return breach({
      message,
      marks,
      alongside: [attempt],
      given: [unaskedBetween(attempt, create, account)],
    });
  }
  const first = account.firstBeside(create);
  const noRead =
    account.history.allTraffic(create, account.caller) ??
    (first !== create && unaskedBetween(first, create, account));
  return noRead
    ? breach({ message: "The example wrote without a signed health read first.", marks, given: [noRead] })
    : STATE_UNSEEN;
}

/** The run that `from` belongs to is over, and all that it asked is in view. `next` begins another run. */
function restOfRun(from: HappinessEvent, next: HappinessEvent | undefined, account: Account): Claim {
  const last = next ?? (account.history.allTraffic(from) ? account.calls.at(-1) : undefined);
  return last ? unaskedBetween(from, last, account) : MAY_GO_ON;
}

function judgeExampleRun(create: CreateEvent, account: Account): Outcome {
  const { calls, deletes, service, history } = account;
  const place = calls.indexOf(create);
  const reads = calls.slice(0, place).filter(({ kind }) => kind === "health");
  const health = reads.findLast(isDone);
  if (!health) return judgeBlindWrite(create, reads.at(-1), account);
  if (service.intake.find(({ at }) => at === health.at)?.isOpen === false) {
    const message = "The example wrote although health said that intake is off.";
    return breach({ message, marks, alongside: [health], given: [unaskedBetween(health, create, account)] });
  }
  const time = history.serverTime(create);
  if (time.value.earliest > SUNSET && !service.profile.graduated)
    return breach({ message: "The example wrote after the sunset.", marks, given: [time] });
  const later = calls.slice(place + 1);
  const deletion = deletes.find((each) => each.id === idOf(create) && later.includes(each));
  if (!deletion) {
    if (idOf(create) === undefined) return REQUEST_BODY_LOST;
    const next = later.find(({ kind }) => kind === "health");
    return breach({
      message: "The example did not delete its record.",
      marks,
      given: [restOfRun(create, next, account)],
    });
  }
  if (!isDone(create) || later.some(({ kind }) => kind === "export")) return PASS;
  return breach({
    message: "The example did not export what it had stored.",
    marks,
    given: [unaskedBetween(create, deletion, account)],
  });
}

function judgeCanaryRun(last: HappinessEvent, account: Account): Outcome {
  const { calls, consents, creates, pages } = account;
  const optIn =
    consents.find(({ result }) => result?.enabled) ?? creates.find(({ sent }) => sent?.hasProjection);
  if (optIn)
    return breach({
      message: "The canary opted in, or sent a projection.",
      marks,
      alongside: [
        optIn,
        { at: optIn.at, pointer: `${REQUEST_BODY}/${optIn.kind === "consent" ? "enabled" : "projection"}` },
      ],
      isSurplus: true,
    });
  const final = pages.findLast((page) => page.kind === "export" && isDone(page));
  if (final && !final.versions) return REPLY_BODY_LOST;
  const isLast = final && !calls.slice(calls.indexOf(final)).some(({ kind }) => kind === "create");
  if (isLast && final.versions?.length === 0) return PASS;
  return breach({
    message: "The canary did not end on an empty export.",
    marks,
    alongside: [final ?? last],
    given: [restOfRun(account.firstBeside(last), undefined, account)],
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
      severity: "low",
      remedy: "Return `traversal_complete` true and `snapshot` false, and drop `complete`.",
      rules: [onFile("export-result", judgeExportResult)],
    },
    {
      id: "happiness.client.package",
      summary: "The client package has its name, its `client` export and its check-in command.",
      sources: [example(1)],
      needs: ["file"],
      severity: "low",
      remedy:
        "Restore the contract's `name`, the `./client` export and the `agenthappiness-checkin` command in package.json.",
      rules: [onFile("package", judgePackage)],
    },
    {
      id: "happiness.client.transport",
      summary: "The reference client signs only for FANA's origins, and follows no redirect.",
      sources: [feedback(6)],
      needs: ["history", "profile"],
      severity: "high",
      remedy: "Check the origin against FANA's before signing, and turn off the following of redirects.",
      rules: [
        eachCaller.each("client", ({ calls }) => calls[0], judgeSigningOrigin),
        eachCaller.each(
          "client",
          ({ calls }) => (calls.some(isRedirect) ? repeats(calls, ({ signature }) => signature) : undefined),
          ({ earlier }, { service }) =>
            isRedirect(earlier)
              ? breach({
                  given: [referenceOnly(service.profile)],
                  message: "A signed request followed a redirect.",
                  remedy: 'Turn off the following of redirects, as with `redirect: "error"` in fetch.',
                  marks,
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
      severity: "medium",
      remedy:
        "Run the steps in order: signed health, the write if intake is open, the export, and the deletion in `finally`.",
      rules: [onRunOf("example", ({ creates }) => creates, judgeExampleRun)],
    },
    {
      id: "happiness.client.canary",
      summary: "The canary never opts in or sends a projection, and ends on empty exports.",
      sources: [launch(2)],
      needs: ["history", "profile"],
      severity: "medium",
      remedy:
        "Take consent and projections out of the canary, and finish by deleting its records and exporting again.",
      rules: [onRunOf("canary", ({ calls }) => calls.slice(-1), judgeCanaryRun)],
    },
  ],
};
