import { randomBytes } from "node:crypto";
import { canonicalJson } from "../../../crypto/canonical-json.js";
import { utf8 } from "../../../crypto/encodings.js";
import { GCM_NONCE_BYTES } from "../../../crypto/primitives.js";
import type { ProbeRequest } from "../../common/probe.js";
import { addressOf } from "../constructions/address.js";
import {
  CHECKIN_MARKER,
  deriveCheckinKey,
  envelopeOf,
  sealCheckin,
} from "../constructions/checkin-cipher.js";
import { projectionOf } from "../constructions/projection.js";
import { signRequest } from "../constructions/request-signature.js";
import { makeUlid } from "../constructions/ulid.js";
import type { Call } from "../wire/call.js";
import type { Service } from "./service.js";

export interface Sending {
  /** Text goes out as it is, and anything else as canonical JSON. */
  readonly body?: object | string;
  readonly origin?: string;
  readonly provoked?: boolean;
  /** Changes the request after it is signed. */
  readonly tamper?: (request: ProbeRequest) => ProbeRequest;
}

export interface Sealing {
  readonly id?: string;
  /** A blocked, reworked and urgent check-in, which adds to every count of an aggregate. */
  readonly troubled?: boolean;
  readonly project?: boolean;
  /** Seals this many bytes in place of a check-in. */
  readonly size?: number;
}

export type Envelope = { readonly id: string } & Readonly<Record<string, unknown>>;

/** Tells an identity's holder what a leftover check-in is. */
const LABEL = "Made up by a wireproof probe, and safe to delete.";
const CALM = { blocked: false, rework_count: 0, runway_pressure: "comfortable" } as const;
const TROUBLED = { blocked: true, rework_count: 3, runway_pressure: "urgent" } as const;
export const PROJECTIONS = { calm: projectionOf(CALM), troubled: projectionOf(TROUBLED) };

/** What one identity can sign and seal. */
export class Signer {
  readonly address: string;
  /** Under a seed that the user gave, anything that was there before must stay as it is. */
  readonly isThrowaway: boolean;
  private readonly seed: Uint8Array;

  constructor(
    readonly service: Service,
    seed?: Uint8Array,
  ) {
    const { crypto } = service.reader;
    this.isThrowaway = seed === undefined;
    this.seed = seed ?? randomBytes(32);
    this.address = addressOf(crypto, crypto.ed25519PublicKey(this.seed));
  }

  newId(offsetMs = 0): string {
    return makeUlid(this.service.stamp() + offsetMs, randomBytes(10));
  }

  seal({ id = this.newId(), troubled, project, size }: Sealing = {}): Envelope {
    const { crypto } = this.service.reader;
    const fields = troubled ? TROUBLED : CALM;
    const observed_at = new Date(this.service.now()).toISOString();
    const checkin = canonicalJson({ v: CHECKIN_MARKER, id, observed_at, self_assessment: LABEL, ...fields });
    const key = deriveCheckinKey(crypto, this.seed, this.address);
    const plaintext = utf8(checkin.padEnd(size ?? 0));
    const sealed = sealCheckin(crypto, key, this.address, id, randomBytes(GCM_NONCE_BYTES), plaintext);
    return { ...envelopeOf(id, sealed), id, projection: project ? projectionOf(fields) : null };
  }

  sign(method: string, target: string, sending: Sending = {}): ProbeRequest {
    const { origin = this.service.origin, tamper, provoked = tamper !== undefined } = sending;
    const body = typeof sending.body === "object" ? canonicalJson(sending.body) : sending.body;
    const { href, pathname, search } = new URL(origin + target);
    const path = this.service.signsQuery ? pathname + search : pathname;
    const nonce = `${this.service.now()}.${randomBytes(8).toString("hex")}`;
    const headers = signRequest(this.service.reader.crypto, this.seed, {
      method,
      path,
      body: body ?? "",
      nonce,
    });
    const request = { method, url: href, headers, body, provoked };
    return tamper?.(request) ?? request;
  }

  /** Each attempt is signed with a nonce of its own. */
  send(method: string, target: string, sending?: Sending): Promise<Call> {
    return this.service.call(() => this.sign(method, target, sending));
  }
}

export function unsigned(request: ProbeRequest): ProbeRequest {
  return { ...request, headers: {} };
}

export function withHeader(name: string, value: string): (request: ProbeRequest) => ProbeRequest {
  return (request) => ({ ...request, headers: { ...request.headers, [name]: value } });
}
