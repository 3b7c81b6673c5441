// The subjects that Plaza rules are checked on.
import type { JsonObject, Member } from "../../base/members.js";
import {
  Scope,
  type Claim,
  type Exchange,
  type History,
  type Occasion,
  type Undecided,
} from "../../contract.js";
import type { Needles } from "../common/reading/needles.js";
import type { PlazaEvent } from "./events.js";
import type { Opening } from "./seals/unsealer.js";
import type { Verification } from "./signatures/checker.js";
import type { DigestCheck } from "./signatures/digests.js";
import type { Signed } from "./signatures/signed.js";
import type { Relay } from "./state/relay.js";
import type { Call } from "./wire/call.js";

/** An exchange, or a bare document that stands for one of its bodies. */
export const eachCall = new Scope<Call>();

/** A bundle or an envelope that a reply holds. It has no caller, since it is one finding whoever read it. */
export interface Served extends Occasion {
  readonly kind: "bundle" | "envelope";
  readonly member: Member<JsonObject>;
  readonly call: Call;
  /** The relay was seen to take these very values, which were judged then. */
  readonly wasTaken: boolean;
}
export const eachServed = new Scope<Served>();

export type CheckedSignature = Signed & { readonly verification: Verification };
export const eachSignature = new Scope<CheckedSignature>();

/** An envelope at first sight, with its payload when a key opens it. */
export interface Seal extends Occasion {
  readonly pointer: string;
  /** What it takes for these to be the sender's own bytes, if they prove wrong. A good signature needs nothing more. */
  readonly isSenders: () => Claim | undefined;
  readonly opening: Opening;
  /** For a payload that does not hold its header's hash. */
  readonly diagnose?: () => string | undefined;
}
export const eachSeal = new Scope<Seal>();

export const eachPayload = new Scope<Seal & { readonly bindsHeader: boolean | Undecided }>();

export const eachDigest = new Scope<DigestCheck>();

/** A request on the second pass, when all private text is known. */
export interface RequestAgain extends Occasion {
  readonly exchange: Exchange;
  /** Labelled by whether the text is too long to be a stock phrase. */
  readonly texts: Needles<boolean>;
  readonly keys: Needles<true>;
}
export const eachRequestAgain = new Scope<RequestAgain>();

export const eachRelay = new Scope<Relay>();

/** Once all of its parts have been judged. */
export const eachHistory = new Scope<History<PlazaEvent>>();
