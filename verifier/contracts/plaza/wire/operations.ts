import { isObject } from "../../../base/members.js";
import { isUnread, parseJsonBody, type Exchange, type Sign } from "../../../contract.js";
import { ENDPOINT, PROTOCOL } from "../constructions/constants.js";
import type { PrivateRequest } from "../schemas/request.schema.js";

export type Operation = PrivateRequest["operation"];

/** Each private operation, and whether it changes what the relay stores. */
const WRITES: Readonly<Record<Operation, boolean>> = {
  private_capabilities: false,
  private_status: false,
  private_receive: false,
  private_key_publish: true,
  private_key_revoke: true,
  private_channel_offer: true,
  private_channel_accept: true,
  private_channel_close: true,
  private_send: true,
  private_ack: true,
};

export const CONTRACT_SECTION = "private_relay";

const DOWNLOAD = /^\/sdk\/[^/]+\/[^/]+\.zip(\.sha256)?$/;
const NAMES_PRIVATE_OPERATION = /"operation"\s*:\s*"private_/;
const OPENS_WITH_PRIVATE_OPERATION = /^\s*\{\s*"operation"\s*:\s*"private_/;
const SPEAKS_OF_COMMISSION = /"(commission_expired|renew_current)"\s*:/;
const OWN_PACKAGE = /\/agent-(private-relay|private-history-reader|plaza-mcp)\.zip/;

const OPERATIONS = new Map<unknown, Operation>(Object.keys(WRITES).map((name) => [name, name as Operation]));

/** Our own copy of the name, which is quicker to compare than a body's, and takes no memory in an event. */
export function operationNamed(name: unknown): Operation | undefined {
  return OPERATIONS.get(name);
}

export function isOperation(name: string | undefined): name is Operation {
  return OPERATIONS.has(name);
}

export function isWrite(name: string | undefined): boolean {
  return isOperation(name) && WRITES[name];
}

export function claimsToBePrivate(name: unknown): boolean {
  return typeof name === "string" && name.startsWith("private_");
}

export function isDownload({ method, path }: Exchange): boolean {
  return method === "GET" && DOWNLOAD.test(path);
}

export function asksForContract({ method, path, query }: Exchange): boolean {
  return (
    method === "GET" && path === ENDPOINT && new URLSearchParams(query).get("section") === CONTRACT_SECTION
  );
}

/** What stands before the endpoint or a download. */
export function prefixOf({ path }: Exchange): string {
  if (path.endsWith(ENDPOINT)) return path.slice(0, -ENDPOINT.length);
  const start = path.lastIndexOf("/sdk/");
  return start > 0 && DOWNLOAD.test(path.slice(start)) ? path.slice(0, start) : "";
}

/** A local tool call may wrap the same members around plaintext, lawfully, so only the top level counts. */
function operationOf({ body }: Exchange): string | undefined {
  const value = parseJsonBody(body)?.value;
  return isObject(value) && typeof value["operation"] === "string" ? value["operation"] : undefined;
}

function speaksOfCommission({ body, reply }: Exchange): boolean {
  return SPEAKS_OF_COMMISSION.test(body.text) || SPEAKS_OF_COMMISSION.test(reply?.body.text ?? "");
}

function isMarkedAtEndpoint(exchange: Exchange): boolean {
  const { body, reply } = exchange;
  if (NAMES_PRIVATE_OPERATION.test(body.text) || asksForContract(exchange)) return true;
  return speaksOfCommission(exchange) || (reply?.body.text ?? "").includes(PROTOCOL.replace(/\/.*/, ""));
}

/** A gateway may have rewritten the path, so the body must tell. */
function isMarkedElsewhere(exchange: Exchange): boolean {
  const { body } = exchange;
  if (!NAMES_PRIVATE_OPERATION.test(body.text))
    return (
      body.text.includes('"operation"') &&
      speaksOfCommission(exchange) &&
      /^(status|plan)$/.test(operationOf(exchange) ?? "")
    );
  if (isUnread(body)) return true;
  return body.state === "damaged"
    ? OPENS_WITH_PRIVATE_OPERATION.test(body.text)
    : isOperation(operationOf(exchange));
}

export function recognise(exchange: Exchange, isAtHome: boolean): Sign {
  const { method, path, body } = exchange;
  if (method === "OPTIONS") return undefined;
  if (path === ENDPOINT) return isMarkedAtEndpoint(exchange) ? true : "path";
  if (isMarkedElsewhere(exchange)) return true;
  if (isDownload(exchange) && (isAtHome || OWN_PACKAGE.test(path))) return "path";
  // What a limit hides may be a private operation.
  return isAtHome && body.tooLong ? "path" : undefined;
}
