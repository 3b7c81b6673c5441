import type { Topic } from "../../../core/clause.js";
import { repeats } from "../../../core/collections.js";
import { breach, warning } from "../../../core/legacy/outcome.js";
import { PASS, undecided, type Outcome } from "../../../core/outcome.js";
import type { Rule } from "../../../core/rule.js";
import { formatTime } from "../../../base/time.js";
import { describeStatus } from "../../../core/reading/describe.js";
import { pointerTo } from "../../../core/reading/members.js";
import { isAddress } from "../constructions/address.js";
import type { Fact } from "../state/facts.js";
import { gotThrough, isGateRefusal, owedRefusal, type GatedCall } from "../state/gate.js";
import { SUNSET, type ServiceHistory } from "../state/service-history.js";
import { eachService } from "../scopes.js";
import { privateData, status, transport } from "../sources.js";
import type { Call } from "../wire/call.js";
import { intakeIn } from "../wire/discovery.js";
import { onSuccess, STATUS } from "./shared.js";

const MOST_PREVIEW_ADDRESSES = 8;
const MAY_BE_OWNER = undecided(
  "The one caller that a shut gate let through may be the owner.",
  "Name the owner in a profile.",
  "--profile FILE",
);
const MAY_HAVE_GRADUATED = undecided(
  "The service ran after its sunset, which is lawful if the pilot graduated.",
  "Say in a profile whether it did.",
  "--profile FILE",
);

function onGate(
  applies: (gated: GatedCall) => boolean,
  check: (gated: GatedCall, service: ServiceHistory) => Outcome | undefined,
): Rule {
  return eachService.each("server", (service) => service.gate().calls.filter(applies), check);
}

function judgeAdmitted(message: string): (gated: GatedCall) => Outcome | undefined {
  return ({ call, isBracketed, readings }) => {
    if (!isGateRefusal(call)) return call.effect === "done" ? PASS : undefined;
    return breach(isBracketed, {
      message,
      observed: describeStatus(call.status, call.code),
      pointer: STATUS,
      alongside: readings,
    });
  };
}

function judgeShut(gated: GatedCall, service: ServiceHistory): Outcome | undefined {
  const { call, caller, isBracketed, readings } = gated;
  const { owner, admitted } = service.gate();
  const { statedOwners } = service.facts;
  const owed = owedRefusal(gated);
  if (call.status === 403 && call.code === owed) return PASS;
  const details = {
    expected: describeStatus(403, owed),
    observed: describeStatus(call.status, call.code),
    pointer: STATUS,
  };
  if (call.status === 403 && call.fromHandler && call.code !== undefined && caller !== owner) {
    // The platform may turn away a caller whom it has not admitted, in its own words.
    const isGatesOwn = isGateRefusal(call) || call.linksDiscovery;
    return breach(isBracketed && isGatesOwn, {
      ...details,
      message: "A shut gate refused a request with another code than the contract's.",
      alongside: readings,
    });
  }
  if (!gotThrough(call) || caller === owner || (owner === undefined && statedOwners.has(caller ?? "")))
    return undefined;
  const rival = [...admitted.values()].find((other) => other.caller !== caller);
  if (owner === undefined && !rival && statedOwners.size === 0) return MAY_BE_OWNER;
  return breach(isBracketed && (owner !== undefined || rival !== undefined), {
    ...details,
    message:
      owner === undefined && rival
        ? "A shut gate let several callers through, and only one can be the owner."
        : "A shut gate let a caller through who is not the owner.",
    alongside: [...readings, owner === undefined ? rival : undefined],
  });
}

function judgePreviewList({ discovery }: Call): Outcome | undefined {
  const list = discovery?.previewList;
  if (!list) return undefined;
  const pointer = pointerTo(list);
  const { isLabelled } = list;
  if (list.value.length > MOST_PREVIEW_ADDRESSES) {
    return breach(isLabelled, {
      message: "The preview list is too long.",
      expected: `at most ${MOST_PREVIEW_ADDRESSES} addresses`,
      observed: `${list.value.length}`,
      pointer,
    });
  }
  const isExact = list.value.every((value) => typeof value !== "string" || isAddress(value));
  return isExact
    ? PASS
    : breach(isLabelled, {
        message: "The preview list holds something other than an exact address.",
        pointer,
      });
}

/** Writes that were taken, and stored data that was served. */
function signsOfLife(service: ServiceHistory): Fact[] {
  const published = service.facts.aggregates.filter(({ isPublished }) => isPublished);
  const served = [...service.callers()].flatMap(([, { creates, consents, pages }]) => [
    ...creates,
    ...consents,
    ...pages.filter(({ versions }) => versions?.length),
  ]);
  return [...published, ...served].filter(({ effect }) => effect === "done");
}

function judgeSunset(fact: Fact, { timeline, profile }: ServiceHistory): Outcome | undefined {
  const { start } = timeline.onServer(fact);
  if ((start > -Infinity ? start : fact.start) <= SUNSET)
    return profile.graduated === false ? PASS : undefined;
  if (profile.graduated === undefined) return MAY_HAVE_GRADUATED;
  return breach(start > SUNSET, {
    message: "The pilot did not graduate, and still took writes or served data after its sunset.",
    expected: `nothing after ${formatTime(SUNSET)}`,
    observed: `HTTP ${fact.status} at ${formatTime(fact.date ?? fact.start)}`,
    pointer: STATUS,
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
      rules: [
        onSuccess(["discovery", "health"], ({ members, discovery }) => {
          const flag = intakeIn(members);
          if (!flag) return undefined;
          if (flag.value && !discovery?.previewAddresses.length) return PASS;
          return warning({
            message: "This release is not the public pilot: intake is off, or it has a preview list.",
            pointer: pointerTo(flag),
          });
        }),
      ],
    },
    {
      id: "happiness.intake.closed",
      summary:
        "With intake off, a non-owner's check-in or consent gets 403 `third_party_intake_disabled`, whatever its body.",
      sources: [transport(5)],
      needs: ["history"],
      rules: [onGate(({ mode, isIntake }) => mode === "closed" && isIntake, judgeShut)],
    },
    {
      id: "happiness.intake.reads-stay-open",
      summary: "With intake off and no preview list, callers can still read and delete their own data.",
      sources: [transport(5)],
      needs: ["history"],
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
      rules: [
        onSuccess(["discovery"], judgePreviewList),
        eachService.each(
          "server",
          ({ facts }) => repeats(facts.discoveries, ({ release }) => release),
          // The digest that names a release need not cover its configuration.
          ({ previewAddresses, earlier }) =>
            previewAddresses.toSorted().join() === earlier.previewAddresses.toSorted().join()
              ? PASS
              : warning({
                  message: "The preview list changed while the release's digest did not.",
                  alongside: [earlier],
                }),
        ),
      ],
    },
    {
      id: "happiness.preview.gate",
      summary:
        "Under a preview list only the owner and listed callers reach their data; others get 403 `preview_not_authorized`.",
      sources: [transport(6)],
      needs: ["history"],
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
      rules: [
        eachService.each(
          "server",
          (service) => (service.profile.graduated ? [] : signsOfLife(service)),
          judgeSunset,
        ),
      ],
    },
  ],
};
