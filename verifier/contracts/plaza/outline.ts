// What a report may show of an exchange.
import { isObject, named } from "../../base/members.js";
import { parseJsonBody, type Detail, type Exchange, type Outline } from "../../contract.js";
import { failure, isCommonPublic, listed, publicPath, publicUrl } from "../common/reading/public-forms.js";
import { ORIGIN, PROTOCOL, SUITE } from "./constructions/constants.js";
import { callOf, type Call } from "./wire/call.js";
import { isDownload } from "./wire/operations.js";
import type { Page } from "./wire/page.js";
import { idOf } from "./wire/shapes.js";

const OPERATION = /^[a-z]{2,16}(_[a-z]{2,16}){0,3}$/;
/** A token may be a UUID too, so only the ids that the contract names are shown. */
const ID_NAME =
  /((^|_)(visitor|device|key|connection|channel|message|sender|recipient|peer)_id|^request_key)$/;
const COUNTER_NAME = /^(round_no|(next_)?after_seq|seq|sequence)$/;
const FLAG_NAME = /^(renew_current|commission_expired|owner_confirmation_required|owner_task_complete)$/;
/** Another edition or suite, which a finding may be about. */
const LIKE_CONSTANT = /^(agent-plaza|libsodium)(-[a-z0-9]{1,16}){1,6}(\/\d{1,3})?$/;
const PATH_WORD = /^(|api|agent-connect|sdk|agent-[a-z-]{1,24}\.zip(\.sha256)?)$/;
const PARAMETERS = new Map([
  ["section", /^(private_relay|client_rules)$/],
  ["lang", /^[a-z]{2}(-[A-Z]{2})?$/],
  ["operation", /^(private(_[a-z]{2,12}){1,2}|status|plan)$/],
]);
const MOST_RUNS = 12;
/** What each write is about, by the member that names it, and what its success means. */
const WRITES = new Map([
  ["private_key_publish", ["key", "published"]],
  ["private_key_revoke", ["key", "revoked"]],
  ["private_channel_offer", ["channel", "offered"]],
  ["private_channel_accept", ["channel", "accepted"]],
  ["private_channel_close", ["channel", "closed"]],
  ["private_send", ["message", "committed"]],
  ["private_ack", ["message", "acknowledged"]],
]);
const CONSTANTS: ReadonlySet<unknown> = new Set([
  PROTOCOL,
  SUITE,
  ORIGIN,
  "OKP",
  "Ed25519",
  "X25519",
  "current_agent",
  "peer_agent",
]);

/** Such as "page held 1 to 3 and 5". */
function describePage({ deliveries, isLegible }: Page): string | undefined {
  if (!isLegible) return undefined;
  const runs: bigint[][] = [];
  for (const { sequence } of deliveries) {
    if (sequence === undefined) return `page held ${deliveries.length} without a sequence`;
    if (runs.at(-1)?.at(-1) === sequence - 1n) runs.at(-1)?.push(sequence);
    else runs.push([sequence]);
  }
  const texts = runs.flatMap((run) => (run.length > 2 ? `${run[0]} to ${run.at(-1)}` : run.map(String)));
  return texts.length > 0 ? `page held ${listed(texts, MOST_RUNS)}` : "page was empty";
}

/** In the relay's own word, which a finding may contradict. */
function didOf(call: Call): string | undefined {
  const { kind, sentBundle, sentEnvelope, page, receipt, channels, members } = call;
  const [noun, verb] = WRITES.get(kind) ?? [];
  const id = idOf(sentBundle?.value.key_id ?? sentEnvelope?.value.message_id) ?? call.id(`${noun}_id`);
  const subject = noun && (id ? `${noun} ${id.slice(0, 8)}` : noun);
  if (!call.succeeded) return failure(subject, call.effect === "none", call.code);
  if (subject)
    return `${subject} ${verb}${receipt?.sequence === undefined ? "" : ` as sequence ${receipt.sequence}`}`;
  if (page) return describePage(page);
  if (kind === "plan" && call.member("renew_current")?.value === true) return "plan renewed";
  const isExpired = named(members, "commission_expired")?.value;
  if (typeof isExpired === "boolean") return `plan shown as ${isExpired ? "expired" : "current"}`;
  const states = channels.map(({ id, phase }) => `channel ${id.slice(0, 8)} shown as ${phase}`);
  return listed([...new Set(states)], 2) || (kind === "private_status" ? "status read" : undefined);
}

function detailOf(exchange: Exchange): Detail {
  const path = publicPath(exchange.path, (segment) => PATH_WORD.test(segment));
  return {
    url: publicUrl(exchange, path, PARAMETERS),
    did: exchange.method === "GET" ? undefined : didOf(callOf(exchange)),
  };
}

export function outlineOf(exchange: Exchange, caller: string | undefined): Outline {
  const body = parseJsonBody(exchange.body)?.value;
  const { operation, connection_id } = isObject(body) ? body : {};
  const isNamed = typeof operation === "string" && OPERATION.test(operation);
  const label = isNamed
    ? operation
    : isDownload(exchange)
      ? "download"
      : exchange.method === "GET"
        ? "GET"
        : "request";
  return {
    label,
    ...(caller && { caller }),
    thread: idOf(connection_id) ?? caller,
    detail: () => detailOf(exchange),
  };
}

export function isPublic(name: string, value: string | number | boolean): boolean {
  if (typeof value === "boolean") return FLAG_NAME.test(name) || isCommonPublic(name, value);
  if (COUNTER_NAME.test(name)) return /^-?\d{1,20}$/.test(String(value));
  if (name === "protocol" || name === "suite") return LIKE_CONSTANT.test(String(value));
  if (name === "operation") return OPERATION.test(String(value));
  return (
    CONSTANTS.has(value) || (ID_NAME.test(name) && idOf(value) !== undefined) || isCommonPublic(name, value)
  );
}
