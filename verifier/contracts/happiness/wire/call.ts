import {
  holdsObject,
  isObject,
  membersOf,
  objectOf,
  type JsonObject,
  type Member,
} from "../../../base/members.js";
import {
  EXACT_BYTES,
  type BareDocument,
  type Claim,
  type Exchange,
  type Handling,
  type Place,
  type Submission,
} from "../../../contract.js";
import type { Primitives } from "../../../crypto/primitives.js";
import type { HappinessProfile } from "../../../settings/profile.schema.js";
import {
  bodiesOf,
  jsonContent,
  NO_CONTENT,
  REPLY_BODY,
  REQUEST_BODY,
  type Content,
} from "../../common/reading/content.js";
import { readAggregate, type Aggregate } from "./aggregate.js";
import { readConsent, type ServedConsent } from "./consent.js";
import { readDiscovery, type Discovery } from "./discovery.js";
import { readSentEnvelope, type SentEnvelope } from "./envelope.js";
import { linksOf, type Links } from "./links.js";
import { readPage, type Page } from "./page.js";
import { readReceipt, type Receipt } from "./receipt.js";
import { recordsIn, type ServedRecord } from "./record.js";
import { CODES, GATE_CODES, isFeedbackRoute, type Route } from "./routes.js";

const REFUSED_FOR_CONTENT: ReadonlySet<number> = new Set([400, 409, 413, 415, 422]);
const GATEWAY_STATUSES: ReadonlySet<number> = new Set([502, 503, 504]);
const HANDLERS_CODES: ReadonlySet<unknown> = new Set([CODES.conflict, ...GATE_CODES]);
const PAGE = /^\s*<|gateway|upstream|service (temporarily )?unavailable/i;
const WEB_PAGE = /^\W*<(!doctype )?html/i;
const ROUTES_WITH_RECORDS: ReadonlySet<Route> = new Set(["create", "list", "export"]);

/** Its type tells where a recorder has spoilt or quoted its text. */
function isWebPage({ root, text }: Content, exchange: Exchange | undefined): boolean {
  if (typeof root?.value === "object") return false;
  return WEB_PAGE.test(text) || !!exchange?.reply?.headers.get("content-type")?.includes("html");
}

/** Some loggers keep the error without the object around it. */
function isErrorShaped(value: unknown): boolean {
  const { code, message, retryable } = objectOf(value);
  return typeof code === "string" && typeof message === "string" && typeof retryable === "boolean";
}

export interface Reader {
  readonly crypto: Primitives;
  readonly profile: HappinessProfile;
  /** The moment at which bare documents are judged. */
  readonly at: number | undefined;
}

/**
 * One exchange, read as far as its route allows. It lives only while the exchange rules run.
 * A bare document is a call with one body and no `exchange`.
 */
export class Call implements Submission {
  /** 0 when there is no reply. */
  readonly status: number;
  readonly error: JsonObject | undefined;
  readonly code: string | undefined;
  readonly succeeded: boolean;
  readonly handling: Handling | undefined;
  /** Undefined where the tenant did not answer: there is no reply, or the apex's, or a gateway's error page. */
  readonly links: Links | undefined;
  readonly sent: SentEnvelope | undefined;
  readonly records: readonly ServedRecord[];
  readonly page: Page | undefined;
  readonly consent: ServedConsent | undefined;
  readonly receipt: Receipt | undefined;
  readonly aggregate: Aggregate | undefined;
  readonly discovery: Discovery | undefined;
  /** A signature proves the request's body, byte for byte. */
  readonly isSigned: boolean;
  private allMembers: readonly Member[] | undefined;

  constructor(
    readonly reader: Reader,
    readonly at: Place,
    readonly route: Route,
    readonly caller: string | undefined,
    readonly request: Content,
    readonly reply: Content,
    readonly exchange: Exchange | undefined,
    /** The digest of the request's body, if a signature proves it. */
    signedSha256?: string,
  ) {
    this.isSigned = signedSha256 !== undefined;
    const { root } = reply;
    const { pointers } = reader.profile;
    const error = isObject(root?.value) ? root.value["error"] : undefined;
    this.status = exchange?.reply?.status ?? 0;
    this.error = isObject(error) ? error : undefined;
    this.code = typeof this.error?.["code"] === "string" ? this.error["code"] : undefined;
    const links = exchange?.reply && !isFeedbackRoute(route) ? linksOf(exchange) : undefined;
    // A proxy that wants a login answers with a page of its own, under a status of success.
    const isProxyPage = route !== "other" && !links?.marksHandler && isWebPage(reply, exchange);
    const isSuccess = exchange ? this.status >= 200 && this.status < 300 : root !== undefined;
    this.succeeded = isSuccess && !this.error && !isProxyPage && !isErrorShaped(root?.value);
    // The gate refuses before it reads the body, whatever status was recorded.
    const isRefused = REFUSED_FOR_CONTENT.has(this.status) && !GATE_CODES.has(this.code);
    this.handling = exchange && (this.succeeded ? "accepted" : isRefused ? "refused" : "unclear");
    const isGatewayPage = GATEWAY_STATUSES.has(this.status) && !root && PAGE.test(reply.text);
    this.links = isGatewayPage ? undefined : links;
    const body = route === "create" ? request.root : undefined;
    const hashed =
      signedSha256 && !exchange?.body.bytes ? { text: request.text, sha256: signedSha256 } : undefined;
    this.sent = body && holdsObject(body) ? readSentEnvelope(reader.crypto, body, hashed) : undefined;
    if (root && (route === "delete" || route === "delete-all")) this.receipt = readReceipt(this.members);
    this.records = root && this.succeeded && ROUTES_WITH_RECORDS.has(route) ? recordsIn(root, this.sent) : [];
    if (!root || !this.succeeded) return;
    if (route === "list" || route === "export")
      this.page = readPage(root, this.records, !this.parameter("after"));
    if (route === "consent") this.consent = readConsent(this.members, pointers?.revision);
    if (route === "aggregate") this.aggregate = readAggregate(this.members, pointers);
    if (route === "discovery") this.discovery = readDiscovery(this.members);
  }

  get kind(): Route {
    return this.route;
  }

  /** Every member of the reply. */
  get members(): readonly Member[] {
    return (this.allMembers ??= this.reply.root ? membersOf(this.reply.root) : []);
  }

  /** What a flaw in the spelling of the request's body rests on. */
  get requestBytes(): Claim | undefined {
    return this.isSigned ? undefined : EXACT_BYTES;
  }

  get hasErrorShape(): boolean {
    return isErrorShaped(this.error);
  }

  /** The app's handler answered, rather than a gateway or the platform in front of it. */
  get fromHandler(): boolean {
    return (
      this.links !== undefined &&
      (this.links.marksHandler || this.hasErrorShape || HANDLERS_CODES.has(this.code))
    );
  }

  /** The reply has none of the handler's marks, and is a web page or asks for a login that the contract does not have. */
  get mayBeFromGateway(): boolean {
    const challenge = this.exchange?.reply?.headers.get("www-authenticate");
    return (
      !this.fromHandler &&
      (isWebPage(this.reply, this.exchange) || (!!challenge && !/^[\w-]*ag[3e]nt/i.test(challenge)))
    );
  }

  parameter(name: string): string | undefined {
    return this.exchange?.query
      ? (new URLSearchParams(this.exchange.query).get(name) ?? undefined)
      : undefined;
  }
}

export function callOfExchange(
  reader: Reader,
  exchange: Exchange,
  route: Route,
  caller: string | undefined,
): Call {
  const { request, reply } = bodiesOf(exchange);
  return new Call(reader, exchange.at, route, caller, request, reply, exchange);
}

export function callOfDocument(
  reader: Reader,
  document: BareDocument,
  route: Route,
  side: "request" | "reply",
): Call {
  const content = jsonContent(side === "request" ? REQUEST_BODY : REPLY_BODY, document.value, document.text);
  const [request, reply] = side === "request" ? [content, NO_CONTENT] : [NO_CONTENT, content];
  return new Call(reader, document.at, route, undefined, request, reply, undefined);
}
