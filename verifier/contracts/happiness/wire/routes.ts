import { unescape as unescapeUrl } from "node:querystring";
import { isTooComplex } from "../../../base/json-text.js";
import { isObject } from "../../../base/members.js";
import { parseJsonBody, type Exchange, type Sign } from "../../../contract.js";
import { parseJson } from "../../../crypto/encodings.js";

export const TENANT_ORIGIN = "https://agenthappiness.fullyagentnativeapps.com";
export const APEX_ORIGIN = "https://fullyagentnativeapps.com";
export const APP_NAME = "agenthappiness";
export const DISCOVERY_PATH = "/.well-known/agenthappiness.json";
export const OWNER_PATH = "/.well-known/fullyagentnativeapps.json";
export const CONTRACT_MARKER = "agenthappiness.privacy:";
const MARKER_START = "agenthappiness.";
/** Behind a TLS terminator, a recorder sees another scheme, and perhaps a port. */
const FANA_ORIGIN = /^https?:\/\/((?:[a-z0-9-]+\.)?fullyagentnativeapps\.com)(?::\d+)?$/;
const LONGEST_PREFIX = 512;
export const FEEDBACK_PATH = "/api/feedback";

/** The error codes that the contract names. */
export const CODES = {
  conflict: "idempotency_conflict",
  intakeDisabled: "third_party_intake_disabled",
  previewDenied: "preview_not_authorized",
  originRequired: "feedback_origin_required",
} as const;

export const GATE_CODES: ReadonlySet<unknown> = new Set([CODES.intakeDisabled, CODES.previewDenied]);

const TENANT_ROUTES = [
  ["create", "POST", /^\/api\/checkins$/],
  ["consent", "POST", /^\/api\/me\/aggregate-consent$/],
  ["list", "GET", /^\/api\/me\/checkins$/],
  ["export", "GET", /^\/api\/me\/export$/],
  ["delete", "DELETE", /^\/api\/me\/checkins\/[^/]+$/],
  ["delete-all", "DELETE", /^\/api\/me\/data$/],
  ["aggregate", "GET", /^\/api\/aggregates\/weekly$/],
  ["discovery", "GET", /^\/\.well-known\/agenthappiness\.json$/],
  ["owner", "GET", /^\/\.well-known\/fullyagentnativeapps\.json$/],
  // The contract names these two without giving their paths.
  ["health", "GET", /^(\/api)?\/healthz?$/],
  ["privacy", "GET", /^(\/api|\/\.well-known)?\/privacy(-contract)?(\.json)?$/],
  ["tenant-feedback", "POST", /^\/api\/feedback$/],
] as const;

const APEX_ROUTES = [
  ["feedback-create", "POST", /^\/api\/feedback$/],
  ["feedback-status", "GET", /^\/api\/feedback\/[^/]+$/],
  ["feedback-update", "PATCH", /^\/api\/feedback\/[^/]+$/],
  ["feedback-inbox", "GET", /^\/api\/apps\/agenthappiness\/feedback$/],
] as const;

export type Route = (typeof TENANT_ROUTES | typeof APEX_ROUTES)[number][0] | "other";

/** Many services have these, so away from a known origin they need a further sign of this one. */
const COMMON_ROUTES: ReadonlySet<Route> = new Set(["health", "privacy", "owner"]);
const PUBLIC_ROUTES: ReadonlySet<Route> = new Set(["aggregate", "discovery", "health", "privacy"]);

function lookUp(
  routes: typeof TENANT_ROUTES | typeof APEX_ROUTES,
  { method, path }: Pick<Exchange, "method" | "path">,
): Route | undefined {
  for (const route of routes) if (route[1] === method && route[2].test(path)) return route[0];
  return undefined;
}

function linksDiscovery({ reply }: Exchange): boolean {
  return reply?.headers.get("link")?.includes(DISCOVERY_PATH) ?? false;
}

/** The public origin of one of the platform's hosts. Undefined for any other host. */
export function fanaOriginOf(origin: string): string | undefined {
  if (origin === TENANT_ORIGIN) return origin;
  const host = FANA_ORIGIN.exec(origin)?.[1];
  return host && `https://${host}`;
}

/** The live service, as against a test deployment, which may have stand-ins for both origins. */
export function isLive(exchange: Exchange | undefined): boolean {
  return exchange !== undefined && fanaOriginOf(exchange.origin) === TENANT_ORIGIN;
}

/** A test deployment may serve both origins' routes, so there the reply tells which of them answered. */
function isTenant(exchange: Exchange): boolean {
  const origin = fanaOriginOf(exchange.origin);
  if (origin === TENANT_ORIGIN || origin === APEX_ORIGIN) return origin === TENANT_ORIGIN;
  if (exchange.probe?.role) return exchange.probe.role === "tenant";
  if (!lookUp(APEX_ROUTES, exchange)) return true;
  const { reply } = exchange;
  return reply?.status === 400 && reply.body.text.includes(CODES.originRequired);
}

export function routeOf(exchange: Exchange): Route | undefined {
  return isTenant(exchange) ? (lookUp(TENANT_ROUTES, exchange) ?? "other") : lookUp(APEX_ROUTES, exchange);
}

export function isFeedbackRoute(route: Route): boolean {
  return route.startsWith("feedback-");
}

export function isPublicRoute(route: Route): boolean {
  return PUBLIC_ROUTES.has(route);
}

export function isPublicPage(path: string): boolean {
  return TENANT_ROUTES.some(
    ([route, , pattern]) => (route === "health" || route === "privacy") && pattern.test(path),
  );
}

export function needsSignature(route: Route, { method, path }: Exchange): boolean {
  // Tenant feedback is refused unread, and an unknown path outside /api/me/ may be a page's form.
  if (route === "other") return path.startsWith("/api/me/") && method !== "HEAD";
  return !PUBLIC_ROUTES.has(route) && route !== "owner" && route !== "tenant-feedback";
}

/** The apex takes feedback for other apps too, which is none of this contract's business. */
function targetsAnotherApp({ body }: Exchange): boolean {
  const report = isTooComplex(body.text) ? undefined : parseJson(body.text);
  return isObject(report) && typeof report["target_app"] === "string" && report["target_app"] !== APP_NAME;
}

/** Every route of the contract's starts at one of these. */
const ROUTE_START = /(?=\/(api|\.well-known)\/|\/(healthz?|privacy[^/]*)$)/g;

export function prefixOf(exchange: Exchange): string {
  const { method, path } = exchange;
  if (path.slice(1, LONGEST_PREFIX).search(ROUTE_START) < 0) return "";
  const isRouteAt = (index: number): boolean => {
    const request = { method, path: path.slice(index) };
    return (lookUp(TENANT_ROUTES, request) ?? lookUp(APEX_ROUTES, request)) !== undefined;
  };
  if (isRouteAt(0)) return "";
  const starts = [...path.slice(0, LONGEST_PREFIX).matchAll(ROUTE_START)].map(({ index }) => index);
  // All of /api/me/ is the handler's, routes that the contract does not name too.
  const start = starts.find(isRouteAt) ?? starts.find((index) => path.startsWith("/api/me/", index));
  return path.slice(0, start ?? 0);
}

/** A request's body is one of the contract's own objects, and does not merely quote one. */
function sendsMarker({ body }: Exchange): boolean {
  const value = body.text.includes(MARKER_START) ? parseJsonBody(body)?.value : undefined;
  return isObject(value) && typeof value["v"] === "string" && value["v"].startsWith(MARKER_START);
}

/** Words that no other service has. A page that merely echoes the path, or mentions the app, has none of them. */
const OWN_WORDS =
  /"agenthappiness[".]|"(third_party_intake|total_contributed_checkins|minimum_cohort_not_met|feedback_origin_required)"|"checkins\\?\/agnt1/;
const OWN_SIGNED_ROUTES: ReadonlySet<Route> = new Set(["create", "list", "delete"]);

/** The platform's other apps sign alike, and may have check-ins of their own, which their bodies would give away. */
function isMarkedBySignature(route: Route, { headers, body, reply }: Exchange): boolean {
  if (!headers.has("x-agent-pub") || reply?.headers.get("link")?.includes("service-desc")) return false;
  const telling = route === "create" ? body : reply?.body;
  return route === "consent" || (OWN_SIGNED_ROUTES.has(route) && (!telling || !parseJsonBody(telling)));
}

/** The server answered one of the contract's requests, and the recorder wrote another path or method for it. */
function isMisaddressed(exchange: Exchange, isAtHome: boolean): boolean {
  const { method, path, reply: { status = 0 } = {} } = exchange;
  // A gateway may fetch its error page with a GET, and log that.
  if (status >= 400) return method === "GET" && status !== 404 && status !== 405 && sendsMarker(exchange);
  // A router leaves out the path at which it is mounted.
  const isBelow = (mount: string): boolean =>
    lookUp(TENANT_ROUTES, { method, path: mount + path }) !== undefined;
  return (
    status >= 200 &&
    status < 300 &&
    (sendsMarker(exchange) || (isAtHome && ["/api", "/api/me"].some(isBelow)))
  );
}

export function recognise(exchange: Exchange, isAtHome: boolean): Sign {
  const route = routeOf(exchange);
  if (route === undefined || (route === "feedback-create" && targetsAnotherApp(exchange))) return undefined;
  if (route === "other" && exchange.headers.has("x-agent-sig") && isMisaddressed(exchange, isAtHome))
    return "stray";
  if (isAtHome || linksDiscovery(exchange)) return true;
  if (route === "other") return undefined;
  const said = `${exchange.body.text} ${exchange.reply?.body.text}`;
  if (isFeedbackRoute(route)) {
    if (said.includes("ag3nt-feedback:") && said.includes(APP_NAME)) return true;
    return exchange.headers.has("x-agent-pub") || said.includes("ag3nt-feedback:") ? "path" : undefined;
  }
  if (OWN_WORDS.test(said) || isMarkedBySignature(route, exchange)) return true;
  return COMMON_ROUTES.has(route) ? undefined : "path";
}

/** The contract does not give its own path, so a reply that holds its marker counts too. */
export function asksForContract(exchange: Exchange): boolean {
  if (exchange.method !== "GET") return false;
  const route = routeOf(exchange);
  return (
    route === "privacy" || (route === "other" && !!exchange.reply?.body.text.includes(`"${CONTRACT_MARKER}`))
  );
}

export function lastSegment({ path }: Exchange): string {
  return unescapeUrl(path.slice(path.lastIndexOf("/") + 1));
}
