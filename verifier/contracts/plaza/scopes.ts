// The subjects that Plaza rules are checked on.
import type { Undecided } from "../../core/outcome.js";
import { Scope, type Occasion } from "../../core/rule.js";
import type { Exchange } from "../../formats/exchange.js";
import type { Needles } from "../../core/reading/needles.js";
import type { Relay } from "./state/relay.js";
import type { Opening } from "./seals/unsealer.js";
import type { Verification } from "./signatures/checker.js";
import type { DigestCheck } from "./signatures/digests.js";
import type { Signed } from "./signatures/signed.js";
import type { Call } from "./wire/call.js";

/** An exchange, or a bare document that stands for one of its bodies. */
export const eachCall = new Scope<Call>();

export interface CheckedSignature extends Occasion {
  readonly signed: Signed;
  readonly verification: Verification;
}
export const eachSignature = new Scope<CheckedSignature>();

/** An envelope at first sight, with its payload when a key opens it. */
export interface Seal extends Occasion {
  readonly pointer: string;
  /** A request or a good signature shows that the sender made these very bytes. */
  readonly isSenders: boolean;
  readonly opening: Opening;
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
