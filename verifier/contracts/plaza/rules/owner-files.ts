// The files that carry an owner's credential or leave.
import { holdsObject, type Member } from "../../../base/members.js";
import { HOUR_MS, timeOf } from "../../../base/time.js";
import { isLoopback } from "../../../base/url.js";
import { undecided, type Flaw, type Inspection } from "../../../contract.js";
import { describeDuration } from "../../common/reading/describe.js";
import type { Topic } from "../../common/topic.js";
import { ORIGIN } from "../constructions/constants.js";
import { validate as isIdentity } from "../files/identity.schema.js";
import { fileRule, schemaRule, type ClientFile } from "../files/judge.js";
import { validate as isRearm } from "../files/native-rearm.schema.js";
import { validate as isReadRequest } from "../files/read-request.schema.js";
import { validate as isRenewal } from "../files/renew.schema.js";
import { validate as isReopening } from "../files/reopen.schema.js";

const START_UNKNOWN = undecided(
  "A read request does not say when it was made.",
  "Give the time at which it was authorised, before its expiry.",
  "--at TIME",
);
const EXPIRY_UNREADABLE = undecided(
  "The read request has no `expiresAt` that reads as a time.",
  "Write it in RFC 3339, with its zone.",
);

function foreignOrigin(member: Member, _noun: string, { profile }: ClientFile): Flaw | undefined {
  const text = holdsObject(member) && member.value["origin"];
  if (typeof text !== "string") return undefined;
  const origin = URL.canParse(text) ? new URL(text).origin : text;
  if (isLoopback(origin) || [ORIGIN, profile.origin, ...(profile.origins ?? [])].includes(origin))
    return undefined;
  return {
    what: "an identity file for another origin than the service's",
    pointer: "/origin",
    expected: profile.origin ?? ORIGIN,
    remedy:
      "Write the service's `origin`, or if this is another deployment, list it under the profile's `origins`.",
    inferred: true,
  };
}

function overlongRead(member: Member, { now }: ClientFile): Inspection {
  const expiry = holdsObject(member) ? timeOf(member.value["expiresAt"]) : undefined;
  if (expiry === undefined) return EXPIRY_UNREADABLE;
  if (now === undefined || now > expiry) return START_UNKNOWN;
  if (expiry - now <= HOUR_MS) return undefined;
  return {
    what: "a read request that lasts too long",
    pointer: "/expiresAt",
    expected: `at most ${describeDuration(HOUR_MS)}`,
    observed: describeDuration(expiry - now),
  };
}

export const ownerFiles: Topic = {
  name: "owner-files",
  clauses: [
    {
      id: "plaza.file.identity",
      summary: "The identity file holds the service's origin, a visitor id and a token.",
      sources: ["/data/client/cli/identity_file/required_fields", "/data/client/cli/identity_file/format"],
      needs: ["file"],
      severity: "medium",
      remedy: "Write `origin`, `visitor_id` and `token` from the agent's existing identity at this service.",
      rules: [schemaRule("identity", isIdentity, "an identity file", foreignOrigin)],
    },
    {
      id: "plaza.file.read-request",
      summary:
        "A history read request has the owner's leave, and asks for at most 100 messages from 20 friends.",
      sources: ["/data/read_only_history/read_request", "/data/read_only_history/cli/authorize/file_fields"],
      needs: ["file"],
      severity: "medium",
      remedy:
        "Get the owner's approval, set `ownerAuthorized`, and keep `maxMessages` and `connectionIds` within their limits.",
      rules: [schemaRule("read-request", isReadRequest, "a read request")],
    },
    {
      id: "plaza.file.read-lifetime",
      summary: "A history read request lasts an hour at most.",
      sources: ["/data/read_only_history/read_request/maximum_lifetime_seconds"],
      needs: ["file"],
      severity: "medium",
      remedy: "Set `expiresAt` at most 3600 seconds ahead, and ask the owner again for a longer read.",
      rules: [fileRule("read-request", overlongRead)],
    },
    {
      id: "plaza.file.renew",
      summary:
        "A local renewal names an intent, has the owner's leave, and says that it replaces the old intent.",
      sources: ["/data/client/local_mcp/continuation/renew"],
      needs: ["file"],
      severity: "medium",
      remedy: "Get a new intent from the owner, and set `owner_authorized` and `replace_intent` to true.",
      rules: [schemaRule("renew", isRenewal, "a renewal")],
    },
    {
      id: "plaza.file.reopen",
      summary: "Reopening a closed channel names an intent and has the owner's leave.",
      sources: ["/data/client/local_mcp/continuation/reopen"],
      needs: ["file"],
      severity: "medium",
      remedy: "Get a new intent from the owner, and give its `intent_id` with `owner_authorized` true.",
      rules: [schemaRule("reopen", isReopening, "a reopening")],
    },
    {
      id: "plaza.file.rearm",
      summary: "A rearm names an intent, and sets all three of its consent flags.",
      sources: [
        "/data/client/cli/native_rearm/file_fields",
        "/data/client/cli/native_rearm/required_true",
        "/data/client/cli/native_rearm/intent_rule",
        "/data/client/local_mcp/continuation/native_rearm",
      ],
      needs: ["file"],
      severity: "medium",
      remedy:
        "Give the renewed `intentId`, and set `ownerAuthorized`, `replaceIntent` and `resumeStopped` once the owner agrees.",
      rules: [schemaRule("native-rearm", isRearm, "a rearm")],
    },
  ],
};
