import { oncePer, repeats } from "../../../base/collections.js";
import { pointerTo } from "../../../base/members.js";
import { formatTime } from "../../../base/time.js";
import {
  breach,
  isDone,
  ourReading,
  PASS,
  undecided,
  undeclared,
  type Outcome,
  type Rule,
} from "../../../contract.js";
import { REPLY_BODY, STATUS } from "../../common/reading/content.js";
import { describeStatus } from "../../common/reading/describe.js";
import type { Topic } from "../../common/topic.js";
import { isAddress } from "../constructions/address.js";
import { isConsent, isCreate, type HappinessEvent } from "../events.js";
import { eachCaller, eachService } from "../scopes.js";
import { privateData, status, transport } from "../sources.js";
import type { Account } from "../state/account.js";
import { gatedCalls, gotThrough, isGateRefusal, owedRefusal, type GatedCall } from "../state/gate.js";
import { isSignOfLife, SUNSET, type Service, type Showing } from "../state/service.js";
import type { Call } from "../wire/call.js";
import { intakeIn } from "../wire/discovery.js";
import { onSuccess, PLATFORM_MAY_REFUSE } from "./shared.js";

const MOST_PREVIEW_ADDRESSES = 8;
const MAY_BE_OWNER = undecided(
  "The one caller that a shut gate let through may be the owner.",
  "In a profile, give the owner's address as `happiness.owner`.",
  "--profile FILE",
);
const MAY_HAVE_GRADUATED = undecided(
  "The service ran after its sunset, which is lawful if the pilot graduated.",
  "In a profile, set `happiness.graduated` to say whether the pilot graduated.",
  "--profile FILE",
);

const OWNER_AS_STATED = undeclared({
  statement: "The service's configured owner is the one whom the platform names.",
  otherwise: "This caller is the configured owner.",
  remedy: "Give --profile a file that names the owner as `happiness.owner`.",
  flag: "--profile",
});
const LIST_GUESSED = ourReading("The list's name does not say that it is the preview list.");
const OTHER_RELEASES = ourReading("The contract describes the public pilot, and allows other releases.");
const DIGEST_OF_CODE = ourReading("The digest that names a release need not cover its configuration.");

const gatedOf = oncePer(({ calls, service }: Account) => gatedCalls(calls, service));

function onGate(
  applies: (gated: GatedCall) => boolean,
  check: (gated: GatedCall, service: Service) => Outcome | undefined,
): Rule {
  return eachCaller.each(
    "server",
    (account) => gatedOf(account).filter(applies),
    (gated, { service }) => check(gated, service),
  );
}

function judgeAdmitted(message: string): (gated: GatedCall) => Outcome | undefined {
  return ({ call, inMode, readings }) => {
    if (!isGateRefusal(call)) return isDone(call) ? PASS : undefined;
    const observed = describeStatus(call.status, call.code);
    return breach({ message, observed, pointer: STATUS, alongside: readings, given: [inMode] });
  };
}

function judgeShut(gated: GatedCall, { gate, statedOwners }: Service): Outcome | undefined {
  const { call, caller = "", inMode, readings } = gated;
  const { owner, admitted } = gate();
  const owed = owedRefusal(gated);
  if (call.status === 403 && call.code === owed) return PASS;
  if (caller === owner) return undefined;
  const details = {
    expected: describeStatus(403, owed),
    observed: describeStatus(call.status, call.code),
    pointer: STATUS,
  };
  if (call.status === 403 && call.fromHandler && call.code !== undefined) {
    return breach({
      ...details,
      message: "A shut gate refused a request with another code than the contract's.",
      alongside: readings,
      given: [inMode, !isGateRefusal(call) && !call.linksDiscovery && PLATFORM_MAY_REFUSE],
    });
  }
  if (!gotThrough(call) || (owner === undefined && statedOwners.has(caller))) return undefined;
  const rival =
    owner === undefined ? [...admitted.values()].find((other) => other.caller !== caller) : undefined;
  if (owner === undefined && !rival && statedOwners.size === 0) return MAY_BE_OWNER;
  return breach({
    ...details,
    message: rival
      ? "A shut gate let several callers through, and only one can be the owner."
      : "A shut gate let a caller through who is not the owner.",
    alongside: [...readings, rival?.call],
    given: [inMode, owner === undefined && !rival && OWNER_AS_STATED],
  });
}

function judgePilot({ members, discovery }: Call): Outcome | undefined {
  const flag = intakeIn(members);
  if (!flag) return undefined;
  if (flag.value && !discovery?.previewAddresses.length) return PASS;
  const message = "This release is not the public pilot: intake is off, or it has a preview list.";
  return breach({ message, pointer: pointerTo(flag), given: [OTHER_RELEASES] });
}

function judgePreviewList({ discovery }: Call): Outcome | undefined {
  const list = discovery?.previewList;
  if (!list) return undefined;
  const details = { pointer: pointerTo(list), given: [!list.isLabelled && LIST_GUESSED] };
  if (list.value.length > MOST_PREVIEW_ADDRESSES) {
    return breach({
      ...details,
      message: "The preview list is too long.",
      expected: `at most ${MOST_PREVIEW_ADDRESSES} addresses`,
      observed: `${list.value.length}`,
      isSurplus: true,
    });
  }
  if (list.value.every((value) => typeof value !== "string" || isAddress(value))) return PASS;
  return breach({ ...details, message: "The preview list holds something other than an exact address." });
}

type Discovered = Showing<"discovery">;

function judgeListFixed({ discovery, earlier }: Discovered & { readonly earlier: Discovered }): Outcome {
  if (discovery.previewAddresses.toSorted().join() === earlier.discovery.previewAddresses.toSorted().join())
    return PASS;
  const message = "The preview list changed while the release's digest did not.";
  return breach({ message, pointer: REPLY_BODY, alongside: [earlier], given: [DIGEST_OF_CODE] });
}

/** The service turned a write away for good, as it does once intake has ended. */
function isTurnedAway(event: HappinessEvent): boolean {
  return (isCreate(event) || isConsent(event)) && [403, 404, 410].includes(event.status);
}

function judgeSunset(event: HappinessEvent, service: Service): Outcome | undefined {
  const isAlive = isSignOfLife(event);
  if (!isAlive && !isTurnedAway(event)) return undefined;
  const time = service.timeOf(event);
  if (time.value.earliest <= SUNSET) return undefined;
  if (!isAlive) return service.profile.graduated === false ? PASS : undefined;
  if (service.profile.graduated === undefined) return MAY_HAVE_GRADUATED;
  return breach({
    message: "The pilot did not graduate, and still took writes or served data after its sunset.",
    expected: `nothing after ${formatTime(SUNSET)}`,
    observed: `HTTP ${event.status} at ${formatTime(time.value.earliest)} or later`,
    pointer: STATUS,
    given: [time],
  });
}

export const intake: Topic = {
  name: "intake",
  clauses: [
    {
      id: "happiness.intake.open",
      summary:
        "While intake is on, neither the intake gate nor a preview list turns an admitted signer away.",
      sources: [status(1), transport(5), transport(6)],
      needs: ["history"],
      severity: "medium",
      remedy:
        "Drive the gate from the setting that discovery shows, and ignore the preview list while intake is on.",
      readings: ["The gate's state at a request is known as for `happiness.intake.closed`."],
      rules: [
        onGate(
          ({ mode }) => mode === "open",
          judgeAdmitted("The gate refused a caller although discovery says that intake is on."),
        ),
      ],
    },
    {
      id: "happiness.intake.public-pilot",
      summary: "The release in view is the public pilot, with intake on and an empty preview list.",
      sources: [transport(5), status(1)],
      needs: ["exchange"],
      basis: "inferred",
      severity: "low",
      remedy:
        "Deploy with `third_party_intake` true and an empty preview list, or audit the release that has them.",
      rules: [onSuccess(["discovery", "health"], judgePilot)],
    },
    {
      id: "happiness.intake.closed",
      summary:
        "With intake off, a non-owner's check-in or consent gets 403 `third_party_intake_disabled`, whatever its body.",
      sources: [transport(5)],
      needs: ["history"],
      severity: "high",
      remedy:
        "Check for the verified owner before reading the body, and answer others 403 `third_party_intake_disabled`.",
      readings: [
        "Nothing says when intake opened or closed. A violation of a gate needs readings of discovery that agree, one on each side of the request, in its input and at most 10 minutes apart. Health also shows whether intake is open. Without such readings the finding is a warning.",
        "The owner is the address in the profile, or a caller whom a shut gate let through and whom the owner document also names. If a shut gate lets two callers through, that is a violation even so, since one of them is not the owner.",
      ],
      rules: [onGate(({ mode, isIntake }) => mode === "closed" && isIntake, judgeShut)],
    },
    {
      id: "happiness.intake.reads-stay-open",
      summary: "With intake off and no preview list, callers can still read and delete their own data.",
      sources: [transport(5)],
      needs: ["history"],
      severity: "high",
      remedy: "Apply the intake gate only to the POSTs of a check-in and of consent.",
      rules: [
        onGate(
          ({ mode, isIntake }) => mode === "closed" && !isIntake,
          judgeAdmitted("With intake off, the gate refused a caller's own read or deletion."),
        ),
      ],
    },
    {
      id: "happiness.preview.list",
      summary:
        "Discovery shows a preview list of at most eight exact addresses, which is fixed for each release.",
      sources: [transport(6)],
      needs: ["exchange", "history"],
      severity: "medium",
      remedy: "Cut the list to eight full addresses or fewer, and change it only with a new release.",
      rules: [
        onSuccess(["discovery"], judgePreviewList),
        eachService.each(
          "server",
          ({ discoveries }) => repeats(discoveries, ({ discovery }) => discovery.release),
          judgeListFixed,
        ),
      ],
    },
    {
      id: "happiness.preview.gate",
      summary:
        "Under a preview list only the owner and listed callers reach their data; others get 403 `preview_not_authorized`.",
      sources: [transport(6)],
      needs: ["history"],
      severity: "high",
      remedy:
        "Match the caller against the owner and the list before reading the body, and refuse only the rest, with 403 `preview_not_authorized`.",
      readings: ["The owner, and the gate's state at a request, are known as for `happiness.intake.closed`."],
      rules: [
        onGate(({ mode, isListed }) => mode === "preview" && !isListed, judgeShut),
        onGate(
          ({ mode, isListed }) => mode === "preview" && isListed,
          judgeAdmitted("The gate refused a caller who is on the preview list."),
        ),
      ],
    },
    {
      id: "happiness.sunset.teardown",
      summary: "Unless the pilot graduates, intake, publication and stored data end at the sunset.",
      sources: [status(2), privateData(6)],
      needs: ["history", "profile"],
      severity: "high",
      remedy: "Turn off intake and publication, and delete every stored key.",
      rules: [
        eachService.each(
          "server",
          ({ profile, history }) =>
            profile.graduated ? undefined : history.events.filter(({ caller }) => !caller),
          judgeSunset,
        ),
        eachCaller.each(
          "server",
          ({ service, calls }) => (service.profile.graduated ? undefined : calls),
          (call, { service }) => judgeSunset(call, service),
        ),
      ],
    },
  ],
};
