// What a report may show of an exchange.
import { follow, membersOf, named, type Member } from "../../base/members.js";
import type { Detail, Exchange, Outline } from "../../contract.js";
import { contentOf, REPLY_BODY, REQUEST_BODY } from "../common/reading/content.js";
import { parseLinks } from "../common/reading/link-header.js";
import { failure, isCommonPublic, listed, publicPath, publicUrl } from "../common/reading/public-forms.js";
import { ADDRESS_PATTERN } from "./constructions/address.js";
import { readConsent, type ServedConsent } from "./wire/consent.js";
import { readPage } from "./wire/page.js";
import { recordsIn } from "./wire/record.js";
import { lastSegment, routeOf, type Route } from "./wire/routes.js";

const ULID = /^[0-9A-HJKMNP-TV-Z]{26}$/i;
const PATH_WORD =
  /^(|api|me|checkins|aggregate-consent|export|data|aggregates|weekly|\.well-known|(agenthappiness|fullyagentnativeapps)(\.json)?|healthz?|privacy|feedback|apps)$/;
/** A cursor is opaque, and may be anything, unless it is an id. */
const PARAMETERS = new Map([
  ["after", ULID],
  ["limit", /^[\d.+-]{1,12}$/],
  ["week", /^\d[\dWTZ:./-]{0,23}$/],
]);
const MARKER = /^(agenthappiness\.[a-z-]{1,30}:v\d|A\d{3}GCM(\+HKDF-SHA\d{3})?|ag3nt-feedback:v\d)$/;
const CONFIRMATION = /^delete( (all|my|agent|happiness|data|everything))*\.?$/i;
const STORAGE_KEY_OR_ADDRESS = new RegExp(
  `^([a-z-]{1,24}/)?${ADDRESS_PATTERN.source}(/\\d{4}-\\d\\d-\\d\\d)?(/[0-9A-Z]{26}(\\.json)?)?$`,
);
const USUAL_NONCE = /^\d{13}\.[0-9a-f]{16}$/;
const MOST_LISTED = 6;

function isKnownSegment(segment: string): boolean {
  return PATH_WORD.test(segment) || ULID.test(segment);
}

/** Ids made together begin alike, so the end tells them apart. */
function short(id: unknown): string {
  return typeof id === "string" && ULID.test(id) ? `…${id.slice(-6)}` : "…";
}

function describeConsent({ enabled, revision }: ServedConsent): string {
  const state = enabled ? (enabled.value ? "on" : "off") : "set";
  return `consent ${state}${revision ? ` at revision ${revision.value}` : ""}`;
}

function describePage(root: Member): string | undefined {
  const records = recordsIn(root);
  const { isLegible, hasMore, consent } = readPage(root, records, true);
  if (!isLegible) return undefined;
  const ids = records.map(({ id }) => short(id));
  const held = ids.length > 0 ? `page held ${listed(ids, MOST_LISTED)}` : "page was empty";
  return [held, hasMore && "more to come", typeof consent === "object" && describeConsent(consent)]
    .filter(Boolean)
    .join("; ");
}

function recordNamedBy(route: Route | undefined, exchange: Exchange): string | undefined {
  if (route === "delete") return `record ${short(lastSegment(exchange))}`;
  if (route !== "create") return undefined;
  return `record ${short(follow(contentOf(exchange.body, REQUEST_BODY).root?.value, "/id"))}`;
}

/** In the server's own word, which a finding may contradict. */
function didOf(exchange: Exchange): string | undefined {
  const route = routeOf(exchange);
  const record = recordNamedBy(route, exchange);
  const status = exchange.reply?.status ?? 0;
  const { root } = contentOf(exchange.reply?.body, REPLY_BODY);
  const code = follow(root?.value, "/error/code");
  if (status < 200 || status >= 300 || code !== undefined)
    return failure(record, status >= 400 && status < 500, code);
  if (route === "create") return `${record} ${status === 201 ? "stored" : "accepted"}`;
  if (route === "delete" || route === "delete-all") return `${record ?? "all data"} reported deleted`;
  if (!root) return undefined;
  if (route === "list" || route === "export") return describePage(root);
  const members = membersOf(root);
  if (route === "consent") return describeConsent(readConsent(members));
  const flag = named(members, route === "aggregate" ? "published" : "third_party_intake")?.value;
  if (typeof flag !== "boolean") return undefined;
  return route === "aggregate"
    ? `week ${flag ? "published" : "withheld"}`
    : `intake shown as ${flag ? "on" : "off"}`;
}

function describeLinks(exchange: Exchange): string | undefined {
  const links = parseLinks(exchange.reply?.headers.get("link") ?? "").slice(0, MOST_LISTED);
  const texts = links.map(({ target, relations, type = "" }) => {
    const [, origin = "", path = ""] =
      /^(https:\/\/(?:agenthappiness\.)?fullyagentnativeapps\.com)?(.*)/.exec(target) ?? [];
    const known = relations.map((each) => (each === "feedback" || each === "service-desc" ? each : "…"));
    const shownType = /^application\/(vnd\.ag3nt\.[a-z]{1,12}\+)?json$/.test(type) ? type : "…";
    return `<${origin}${publicPath(path, isKnownSegment)}>; rel="${[...new Set(known)].join(" ")}"${type && `; type="${shownType}"`}`;
  });
  return texts.join(", ") || undefined;
}

export function outlineOf(exchange: Exchange, caller: string | undefined): Outline {
  const path = publicPath(exchange.path, isKnownSegment);
  const method = /^[A-Z]{3,7}$/.test(exchange.method) ? exchange.method : "…";
  const detail = (): Detail => ({
    url: publicUrl(exchange, path, PARAMETERS),
    did: didOf(exchange),
    headers: {
      "/request/headers/x-agent-nonce": USUAL_NONCE.exec(exchange.headers.get("x-agent-nonce") ?? "")?.[0],
      "/response/headers/link": describeLinks(exchange),
    },
  });
  return { label: `${method} ${path}`, ...(caller && { caller }), thread: caller, detail };
}

/** A check-in's own time is private, and so are projections and the aggregate's counts, which can single one out. */
export function isPublic(name: string, value: string | number | boolean): boolean {
  if (name === "observed_at") return false;
  if (typeof value === "boolean")
    return (
      /^(enabled|published|snapshot|traversal_complete|third_party_intake)$/.test(name) ||
      isCommonPublic(name, value)
    );
  if (typeof value === "number") return /revision$/.test(name) || isCommonPublic(name, value);
  if (name === "confirm") return value.length <= 60 && CONFIRMATION.test(value);
  const isId = /^(id|after|next_after)$/.test(name) && ULID.test(value);
  return isId || MARKER.test(value) || STORAGE_KEY_OR_ADDRESS.test(value) || isCommonPublic(name, value);
}
