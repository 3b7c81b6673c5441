// Replies that a recorder or a gateway more likely wrote than the handler, by what only this contract knows of them.
import { objectOf, type Member } from "../../../base/members.js";
import type { Habit } from "../../../contract.js";
import type { Call } from "./call.js";
import { isFeedbackRoute, type Route } from "./routes.js";

/** Whatever else is wrong with a success of the handler, it has the links or one of these words. */
const OWN_WORDS = /agnt1|agenthappiness|checkin|has_more|revision|enabled|published|intake|delet/i;
/** The contract gives no path or no reply for these. */
const OPEN_ROUTES: readonly Route[] = ["other", "owner", "health", "privacy"];
/** What a sanitiser leaves of an id. A UUID without its dashes, which a client might send, is shorter. */
const HASH = /^[0-9a-f]{40,}$/i;
const BOOLEANS = new Set(["has_more", "snapshot", "published", "retryable", "enabled", "third_party_intake"]);
const RETYPED_BOOLEANS = new Set<unknown>([0, 1, "true", "false", "True", "False"]);

/** Some log stores keep each nested object as a JSON text, or each boolean as a number or a text. */
function isRetyped({ name, value }: Member): boolean {
  if (typeof value === "string" && (value.startsWith('{"') || value === "{}")) return true;
  return BOOLEANS.has(name) && RETYPED_BOOLEANS.has(value);
}

/** A tool that joins a connection midway may pair each request with the reply before its own. */
function isAnotherRoutes({ route, status, exchange, reply: { root } }: Call): boolean {
  const { has_more: hasMore, v: marker } = objectOf(root?.value);
  if (OPEN_ROUTES.includes(route) || isFeedbackRoute(route)) return false;
  if (hasMore !== undefined) return route === "create" || route === "consent" || route === "aggregate";
  const isReceipt = typeof marker === "string" && marker.includes("delete-receipt");
  return (isReceipt && exchange?.method !== "DELETE") || (status === 201 && exchange?.method === "GET");
}

export function habitBehind(call: Call): Habit | undefined {
  const { route, succeeded, links, reply, page, records } = call;
  if (isAnotherRoutes(call)) return "replayed-reply";
  if (reply.text !== "" && reply.text === call.request.text) return "rewritten-body";
  if (reply.state === "lost" || isFeedbackRoute(route) || (route === "create" && records.length > 0))
    return undefined;
  if (records.some(({ id = "" }) => HASH.test(id))) return "masked-body";
  if ((page?.frame ?? call.members).some(isRetyped)) return "rewritten-body";
  if (!OPEN_ROUTES.includes(route) && links?.marksHandler && ["{}", "null"].includes(reply.text))
    return "absent-body";
  const isUnmarked = succeeded && !OPEN_ROUTES.includes(route) && !links?.marksHandler;
  return isUnmarked && !OWN_WORDS.test(reply.text) ? "foreign-reply" : undefined;
}
