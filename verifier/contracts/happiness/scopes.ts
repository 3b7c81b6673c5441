// The subjects that Happiness rules are checked on.
import { Scope, type BareDocument, type Exchange, type Occasion } from "../../contract.js";
import type { HappinessProfile } from "../../settings/profile.schema.js";
import type { Needles } from "../common/reading/needles.js";
import type { Envelopes } from "./decoding/envelopes.js";
import type { Opening, Unsealed } from "./decoding/unseal.js";
import type { Account } from "./state/account.js";
import type { Service } from "./state/service.js";
import type { Call } from "./wire/call.js";
import type { ServedRecord } from "./wire/record.js";
import type { Authentication } from "./wire/signature.js";

interface Located extends Occasion {
  readonly caller: string | undefined;
}

/** An exchange, or a bare document that stands for one of its bodies. */
export const eachCall = new Scope<Call>();

export const eachSignature = new Scope<
  Located & { readonly call: Call; readonly authentication: Authentication }
>();

export type RecordInCall = Located & { readonly call: Call; readonly record: ServedRecord };
export const eachRecord = new Scope<RecordInCall>();

/** An envelope at first sight, with its plaintext when a key opens it. */
export const eachCheckin = new Scope<Unsealed>();

/** An owner's first record whose digest shows its projection. */
export const eachTellingDigest = new Scope<Occasion>();

export const eachOpening = new Scope<Opening>();

/** A request on the second pass, when all private values are known. */
export const eachRequestAgain = new Scope<
  Located & {
    readonly exchange: Exchange;
    readonly hasKey: boolean;
    readonly keys: Needles<string>;
    readonly texts: Needles<string>;
  }
>();

export type ClientFile = BareDocument & { readonly kind: string; readonly profile: HappinessProfile };
export const eachClientFile = new Scope<ClientFile>();

/** What one owner sealed and what was served as theirs, bare documents included. */
export const eachOwner = new Scope<Envelopes>();

export const eachCaller = new Scope<Account>();

export const eachService = new Scope<Service>();
