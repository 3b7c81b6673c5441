import { isObject, membersOf, named } from "../../../base/members.js";
import { isInList, isRepeated, quotesExchange } from "../../common/reading/several-replies.js";
import { isEnvelope } from "./envelope.js";
import type { Route } from "./routes.js";

/** Bare documents that are the body of a request or a reply. */
export const BODY_KINDS: Readonly<Record<string, readonly [Route, "request" | "reply"]>> = {
  envelope: ["create", "request"],
  record: ["create", "reply"],
  "list-page": ["list", "reply"],
  "export-page": ["export", "reply"],
  receipt: ["delete-all", "reply"],
  aggregate: ["aggregate", "reply"],
  discovery: ["discovery", "reply"],
  feedback: ["feedback-create", "request"],
};

/** Bare documents that the client keeps to itself. */
export const CLIENT_KINDS: readonly string[] = ["export-result", "package"];

const ONCE_IN_A_REPLY = ["has_more", "total_contributed_checkins", "third_party_intake"];

export function kindOf(value: unknown): string | undefined {
  if (!isObject(value)) return undefined;
  const members = membersOf({ name: "", value });
  const has = (name: string | RegExp): boolean => named(members, name) !== undefined;
  const says = (marker: RegExp): boolean =>
    members.some((each) => typeof each.value === "string" && marker.test(each.value));
  const hasEnvelope = members.some(isEnvelope);
  if (value["spec"] === "ag3nt-feedback:v1") return "feedback";
  if (value["name"] === "agenthappiness-local-v0") return "package";
  if (has("traversal_complete")) return "export-result";
  if (ONCE_IN_A_REPLY.some((name) => isRepeated(members, name))) return undefined;
  // Discovery may describe each route's request and response.
  if (has("third_party_intake") && has(/feedback/i)) return "discovery";
  if (members.some(quotesExchange)) return undefined;
  if (has("has_more") && (has("snapshot") || has("consistency")) && (hasEnvelope || has("next_after")))
    return "export-page";
  if (hasEnvelope && has("has_more")) return has(/^(aggregate_)?consent$/) ? "export-page" : "list-page";
  if (hasEnvelope && has("received_at")) {
    if (members.filter(isEnvelope).length === 1) return "record";
    const isPaged = members.some((each) => /next|cursor|more/i.test(each.name) && !isInList(each));
    return isPaged ? "list-page" : undefined;
  }
  if (isEnvelope({ name: "", value })) return "envelope";
  if (has("total_contributed_checkins") || says(/^minimum_cohort_not_met$/)) return "aggregate";
  return says(/^agenthappiness\.\S*(receipt|delet(e|ion))(?!-all:v0$)\S*$|^checkins\/agnt1/)
    ? "receipt"
    : undefined;
}
