// What a report may show of an exchange.
import { isObject } from "../../base/members.js";
import { parseJsonBody, type Exchange, type Outline } from "../../contract.js";
import { isCommonPublic } from "../common/reading/public-forms.js";
import { ORIGIN, PROTOCOL, SUITE } from "./constructions/constants.js";
import { isDownload } from "./wire/operations.js";
import { idOf } from "./wire/shapes.js";

const OPERATION = /^[a-z]{2,16}(_[a-z]{2,16}){0,3}$/;
/** A token may be a UUID too, so only the ids that the contract names are shown. */
const ID_NAME =
  /((^|_)(visitor|device|key|connection|channel|message|sender|recipient|peer)_id|^request_key)$/;
const COUNTER_NAME = /^(round_no|(next_)?after_seq|seq|sequence)$/;
const FLAG_NAME = /^(renew_current|commission_expired|owner_confirmation_required)$/;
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
  return { label, ...(caller && { caller }), thread: idOf(connection_id) ?? caller };
}

export function isPublic(name: string, value: string | number | boolean): boolean {
  if (typeof value === "boolean") return FLAG_NAME.test(name) || isCommonPublic(name, value);
  if (COUNTER_NAME.test(name)) return /^-?\d{1,20}$/.test(String(value));
  if (name === "operation") return OPERATION.test(String(value));
  return (
    CONSTANTS.has(value) || (ID_NAME.test(name) && idOf(value) !== undefined) || isCommonPublic(name, value)
  );
}
