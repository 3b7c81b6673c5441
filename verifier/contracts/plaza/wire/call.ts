import { mayBeMask } from "../../../base/masks.js";
import { childOf, holdsObject, type JsonObject, type Member } from "../../../base/members.js";
import type { Effect, Exchange, Handling, Place, Submission } from "../../../contract.js";
import type { PlazaProfile } from "../../../settings/profile.schema.js";
import { bodiesOf, type Bodies, type Content } from "../../common/reading/content.js";
import type { Bundle, Envelope } from "../constructions/artifacts.js";
import { answerOf, handlingOfForm } from "./answer.js";
import { claimsToBePrivate, isOperation, operationNamed } from "./operations.js";
import { exactMembersOf, readPage, readReceipt, type Page, type Stamp } from "./page.js";
import { channelsIn, digestsIn, type ChannelReport, type ReportedDigest } from "./reports.js";
import {
  bundleOf,
  contentOfArtifact,
  contentOfEnvelope,
  envelopeOf,
  idOf,
  looksLikeBundle,
} from "./shapes.js";

export interface Found<Artifact> {
  readonly value: Artifact;
  readonly member: Member;
  /** See `contentOfArtifact`. */
  readonly content: string;
}

function found<Artifact extends object>(
  member: Member | undefined,
  read: (value: unknown) => Artifact | undefined,
  standIn: (artifact: Artifact) => string = contentOfArtifact,
): Found<Artifact> | undefined {
  const value = read(member?.value);
  return member && value && { value, member, content: standIn(value) };
}

/** Names a call's author, given the visitor whose bundle or envelope it carries. */
export type CallerOf = (claimed: string | undefined, succeeded: boolean) => string | undefined;

/** One exchange, read as far as its operation allows. It lives only while the exchange rules run, and never changes. */
export class Call implements Submission {
  /** The visitor, as far as it is known by now. */
  readonly caller: string | undefined;
  /** The operation, if the contract names it. Any other is a capture's own text, and is never shown. */
  readonly kind: string;
  readonly request: Content;
  readonly reply: Content;
  /** The request's body, when it is an object. */
  readonly body: Member<JsonObject> | undefined;
  readonly operation: string | undefined;
  readonly isPrivate: boolean;
  /** 0 when there is no reply. */
  readonly status: number;
  readonly effect: Effect;
  readonly handling: Handling | undefined;
  /** The call as an occasion for the rules on a request's own form. See `handlingOfForm`. */
  readonly asWritten: Submission;
  readonly code: string | undefined;
  /** Every member of the reply. */
  readonly members: readonly Member[];
  readonly sentBundle: Found<Bundle> | undefined;
  readonly sentEnvelope: Found<Envelope> | undefined;
  readonly servedBundles: readonly Found<Bundle>[] = [];
  readonly channels: readonly ChannelReport[] = [];
  readonly digests: readonly ReportedDigest[] = [];
  readonly page: Page | undefined;
  readonly receipt: Stamp | undefined;

  constructor(
    readonly at: Place,
    /** A bare document stands for one of the bodies, and names the operation itself. */
    { request, reply, operation: declared }: Bodies & { readonly operation?: string },
    readonly profile: PlazaProfile,
    readonly exchange: Exchange | undefined,
    callerOf: CallerOf = (claimed) => claimed,
  ) {
    this.request = request;
    this.reply = reply;
    this.body = request.root && holdsObject(request.root) ? request.root : undefined;
    const named = declared ?? this.body?.value["operation"];
    const operation = operationNamed(named) ?? named;
    this.operation = typeof operation === "string" ? operation : undefined;
    this.kind =
      isOperation(this.operation) || operation === "status" || operation === "plan"
        ? (operation as string)
        : "other";
    this.isPrivate = claimsToBePrivate(operation);
    this.status = exchange?.reply?.status ?? 0;
    const answer = answerOf(operation, exchange ? this.status : 200, reply);
    this.effect = answer.effect;
    this.code = answer.code;
    this.handling = exchange && answer.handling;
    this.members = reply.root ? exactMembersOf(reply.root, reply.text) : [];
    if (operation === "private_key_publish") this.sentBundle = found(this.member("bundle"), bundleOf);
    if (operation === "private_send")
      this.sentEnvelope = found(this.member("envelope"), envelopeOf, contentOfEnvelope);
    this.caller = callerOf(
      idOf(this.sentBundle?.value.visitor_id ?? this.sentEnvelope?.value.sender_id),
      this.succeeded,
    );
    const handling = exchange && handlingOfForm(answer, this.status, reply);
    this.asWritten = { at, caller: this.caller, kind: this.kind, handling };
    const message = idOf(this.sentEnvelope?.value.message_id) ?? this.id("message_id");
    // A relay may give a retry its stored receipt under 409.
    if (this.sentEnvelope && message && (this.succeeded || this.status === 409))
      this.receipt = readReceipt(this.members, message);
    // Capabilities may quote the contract, whose schemas look like the objects that they describe.
    if (!this.succeeded || !this.isPrivate || operation === "private_capabilities") return;
    this.servedBundles = this.members
      .filter(looksLikeBundle)
      .map((each) => found(each, bundleOf))
      .filter((each) => each !== undefined);
    this.channels = channelsIn(this.members);
    this.digests = digestsIn(this.members, message);
    if (operation === "private_receive")
      this.page = readPage(reply, this.members, this.body?.value["after_seq"]);
  }

  get succeeded(): boolean {
    return this.effect === "done";
  }

  /** The recorder lost or masked what the request asked for, so it may have been any operation. */
  get isUnread(): boolean {
    const { operation, exchange, request } = this;
    if (exchange?.method !== "POST" || isOperation(operation)) return false;
    return request.state === "lost" || (operation === undefined ? this.succeeded : mayBeMask(operation));
  }

  /** A member of the request. */
  member(name: string): Member | undefined {
    return this.body && childOf(this.body, name);
  }

  id(name: string): string | undefined {
    return idOf(this.body?.value[name]);
  }
}

export function callOf(exchange: Exchange, profile: PlazaProfile = {}): Call {
  return new Call(exchange.at, bodiesOf(exchange), profile, exchange);
}
