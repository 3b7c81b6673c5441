import { holdsText, named, pathOf } from "../../../base/members.js";
import { MINUTE_MS } from "../../../base/time.js";
import { isLoopback } from "../../../base/url.js";
import {
  breach,
  EXACT_BYTES,
  ourReading,
  PASS,
  REPLY_BODY_LOST,
  RIGHT_ELSEWHERE,
  undeclared,
  type Outcome,
} from "../../../contract.js";
import { editionClause } from "../../common/drift/served.js";
import { REPLY_BODY, REQUEST_URL, STATUS } from "../../common/reading/content.js";
import { describeDigest, describeStatus } from "../../common/reading/describe.js";
import type { Topic } from "../../common/topic.js";
import { unlocated } from "../../common/undecided.js";
import type { HappinessEvent, PublicEvent } from "../events.js";
import { eachService } from "../scopes.js";
import { feedback, transport } from "../sources.js";
import { around } from "../state/gate.js";
import type { Service, Showing } from "../state/service.js";
import type { Call } from "../wire/call.js";
import { APEX_ORIGIN, APP_NAME, fanaOriginOf, FEEDBACK_PATH, isLive, TENANT_ORIGIN } from "../wire/routes.js";
import { NOT_FROM_GATEWAY, onSuccess, unlessProxys } from "./shared.js";

const LISTED_FILES = 4;
const WORDING_OPEN = ourReading(
  "The contract leaves discovery's wording open, so it may say this in other words.",
);
const ALL_THERE = undeclared({
  statement: "The file was recorded whole, though no length shows that.",
  otherwise: "The transfer broke off, or the recorder changed the file.",
  remedy: "Keep the reply's Content-Length.",
});
const RELEASE_MAY_DIFFER = ourReading(
  "Discovery was not read near the download, so a release may have come in between.",
);
const MAY_BE_STAGING = ourReading(
  "A staging service or a gateway's inner host looks like a custom domain, and is none.",
);

function judgeFeedbackEntry({ members, exchange }: Call): Outcome {
  const texts = members.filter(holdsText);
  const says = (text: string): boolean => texts.some(({ value }) => value.includes(text));
  const isTestDeployment = !isLive(exchange);
  const spelledOut = [
    ["path", says(FEEDBACK_PATH)],
    [
      "origin",
      says(APEX_ORIGIN) ||
        (isTestDeployment &&
          texts.some(
            (member) => /feedback/i.test(pathOf(member) + member.value) && /^https?:/.test(member.value),
          )),
    ],
    ["method", says("POST") || texts.some(({ value }) => value === "post")],
  ] as const;
  const [absent] = spelledOut.find(([, isThere]) => !isThere) ?? [];
  if (absent)
    return breach({
      message: `Discovery does not give the ${absent} of managed feedback.`,
      expected: { path: FEEDBACK_PATH, origin: APEX_ORIGIN, method: "POST" }[absent],
      pointer: REPLY_BODY,
      // Gateways and sanitisers rewrite hosts.
      given: [absent === "origin" && RIGHT_ELSEWHERE],
    });
  const entry = members
    .filter((member) => /feedback/i.test(pathOf(member)))
    .map((member) => `${member.name} ${typeof member.value === "object" ? "" : member.value}`)
    .join("\n");
  const described = [
    ["signature requirement", /sign|auth|ag3nt-req/i],
    ["price", /price|free|cost/i],
    ["target app", new RegExp(APP_NAME)],
    ["routing", /rout|status|owner|semantic/i],
  ] as const;
  const [unfound] = described.find(([, pattern]) => !pattern.test(entry)) ?? [];
  return unfound
    ? breach({
        message: `Discovery does not seem to give the ${unfound} of managed feedback.`,
        pointer: REPLY_BODY,
        given: [WORDING_OPEN],
      })
    : PASS;
}

function judgeFileList({ discovery, members }: Call): Outcome {
  const hasAnyDigest = members
    .filter(holdsText)
    .some(({ value }) => /[\w+/-]{43}/.test(value) && !/^(agnt1|https?:|\/)/.test(value));
  if (!hasAnyDigest)
    return breach({
      message: "Discovery gives no SHA-256 of any client file.",
      pointer: REPLY_BODY,
      given: [RIGHT_ELSEWHERE],
    });
  const isAllThere = (discovery?.files.length ?? 0) >= LISTED_FILES && named(members, /install|step|setup/i);
  return isAllThere ? PASS : unlocated("One of discovery's four client files, or its installation steps,");
}

function judgeDownload(
  download: PublicEvent,
  { history, discoveries, fetches }: Service,
): Outcome | undefined {
  const digestIn = ({ discovery: { files } }: Showing<"discovery">): string | undefined =>
    files.find(({ path }) => path === download.path)?.sha256;
  const listing = around(history, discoveries, download, digestIn);
  const listed = listing && digestIn(listing.reading);
  if (!listing || listed === undefined) return undefined;
  // A client reads discovery just before it downloads, and seldom after, so a minute stands in for the second reading.
  const gap = history.elapsed(listing.reading, download);
  const sameRelease = listing.bracket ?? (Math.abs(gap.value) <= MINUTE_MS ? gap : RELEASE_MAY_DIFFER);
  const alongside = listing.readings;
  if (download.status === 404 || (!download.wasSigned && download.status === 401)) {
    return breach({
      message: "A client file that discovery lists could not be downloaded without an account.",
      remedy: "Serve each file that discovery lists at its path, without asking for a signature.",
      observed: describeStatus(download.status, download.code),
      pointer: STATUS,
      alongside,
      given: [sameRelease, unlessProxys(download, fetches)],
    });
  }
  if (download.status !== 200) return undefined;
  if (download.sha256 === listed) return PASS;
  if (download.sha256 === undefined) return REPLY_BODY_LOST;
  const values = { expected: describeDigest(listed), observed: describeDigest(download.sha256) };
  return breach({
    ...values,
    message: "A client file does not have the SHA-256 that discovery gives.",
    pointer: REPLY_BODY,
    alongside,
    given: [
      sameRelease,
      EXACT_BYTES,
      !download.isWhole && ALL_THERE,
      download.mayBeFromGateway && NOT_FROM_GATEWAY,
    ],
  });
}

function firstSignedCalls(service: Service): HappinessEvent[] {
  return [...service.callers.values()].flatMap(
    (calls) => calls.find(({ kind }) => !kind.startsWith("feedback")) ?? [],
  );
}

function judgeOrigin(_: HappinessEvent, { origin, discoveries }: Service): Outcome | undefined {
  if (fanaOriginOf(origin) === TENANT_ORIGIN) return PASS;
  if (isLoopback(origin)) return undefined;
  if (discoveries.length === 0) return unlocated("A custom domain's discovery document");
  // Behind a TLS terminator, the recorder sees another scheme.
  const hostOf = (location: string): string => location.replace(/^https?:|\/$/g, "");
  const locations = discoveries.flatMap(({ discovery }) => discovery.locations);
  if (locations.some((location) => hostOf(location) === hostOf(origin))) return PASS;
  return breach({
    message: "The client signed for a domain whose discovery does not name it as the handler's origin.",
    pointer: REQUEST_URL,
    alongside: [discoveries[0]],
    given: [MAY_BE_STAGING],
  });
}

export const discovery: Topic = {
  name: "discovery",
  clauses: [
    {
      id: "happiness.discovery.feedback",
      summary: "Discovery gives managed feedback's origin, path, method, signing, price, target and routing.",
      sources: [feedback(8)],
      needs: ["exchange"],
      severity: "low",
      remedy:
        "Describe feedback in discovery as a free, signed POST to /api/feedback at the apex origin, routed to this app's owner.",
      rules: [onSuccess(["discovery"], judgeFeedbackEntry)],
    },
    {
      id: "happiness.discovery.client-files",
      summary:
        "Discovery lists the client files with their SHA-256 and installation steps, and they download unsigned and match.",
      sources: [feedback(9)],
      needs: ["history"],
      severity: "medium",
      remedy:
        "Generate discovery's paths, digests and steps from the files that you deploy, and serve those unsigned.",
      readings: [
        "A download belongs to the release that agreeing readings of discovery show around it, or that one reading shows within 60 seconds. Otherwise a digest that differs is a warning. It is a violation only in a capture that someone vouches for.",
      ],
      rules: [
        onSuccess(["discovery"], judgeFileList),
        eachService.each(
          "server",
          ({ fetches }) => fetches.filter(({ kind }) => kind === "other"),
          judgeDownload,
        ),
      ],
    },
    editionClause("happiness", [transport(3)]),
    {
      id: "happiness.auth.handler-origin",
      summary:
        "Signed requests go to a custom domain only if its discovery names it as the handler's origin.",
      sources: [transport(1)],
      needs: ["history"],
      basis: "inferred",
      severity: "medium",
      remedy: "Send signed requests to the canonical API origin, or to the one that discovery names.",
      rules: [eachService.each("client", firstSignedCalls, judgeOrigin)],
    },
  ],
};
