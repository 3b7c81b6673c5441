import { memoise } from "../../../base/memoise.js";
import type { Body, Exchange } from "../../../formats/exchange.js";
import { canonicalJson } from "../../../crypto/canonical-json.js";
import { fromAnyBase64 } from "../../../crypto/encodings.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { addressOf } from "../constructions/address.js";
import { requestTranscript } from "../constructions/request-signature.js";
import { diagnoseSignature } from "../diagnosis.js";
import type { DeleteAllRequest } from "../schemas/delete-all-request.schema.js";
import type { Route } from "./routes.js";

const HEADERS = ["x-agent-pub", "x-agent-sig", "x-agent-nonce"] as const;
/** 32 bytes in base64, and the padding that a forgiving decoder takes. */
const LONGEST_KEY_TEXT = 45;
const MASK = /redact|remov|hidden|mask|saniti[sz]|filter|censor|\*|^x+=*$|\.\.\.|…|^[<[]/i;
/** A mask that keeps the length still decodes. */
const CROSSED_OUT = /^x+=*$/i;

const CONFIRMATION: DeleteAllRequest = {
  v: "agenthappiness.delete-all:v0",
  confirm: "delete my Agent Happiness data",
};
const { v, confirm } = CONFIRMATION;
/** The fixed delete-all body, as the usual serialisers write it. */
const CONFIRMATION_TEXTS = [
  JSON.stringify(CONFIRMATION),
  canonicalJson(CONFIRMATION),
  `{"v": "${v}", "confirm": "${confirm}"}`,
  `{"confirm": "${confirm}", "v": "${v}"}`,
];

export type Authentication =
  /** No signature to verify. `masked`: a header looks as if a recorder blanked it. */
  | {
      readonly state: "unusable";
      readonly caller?: string;
      readonly header: string;
      readonly masked: boolean;
    }
  /** `body` is what the signature proves was sent. `weak`: only a verifier laxer than libsodium accepts it. */
  | {
      readonly state: "verified";
      readonly caller: string;
      readonly body: Body;
      readonly coversQuery: boolean;
      readonly weak: boolean;
    }
  /** It does not verify, and the body may not be what was sent. */
  | { readonly state: "unchecked"; readonly caller: string }
  | {
      readonly state: "mismatch";
      readonly caller: string;
      readonly diagnose: () => string | undefined;
      readonly confirm: (reference: Primitives) => boolean;
    };

interface Signer {
  readonly caller: string;
  readonly publicKey: Uint8Array;
}

interface Credentials extends Signer {
  readonly signature: Uint8Array;
  readonly nonce: string;
}

function bodiesToTry({ body }: Exchange, route: Route): Body[] {
  if (body.state === "whole") return [body];
  const texts = [
    ...(body.text === "" ? [] : [body.text]),
    ...(route === "delete-all" ? CONFIRMATION_TEXTS : []),
  ];
  return texts.map((text) => ({ state: "whole", text }));
}

/** Checks `ag3nt-req:v1` signatures. Its public implementations differ on the query, so both forms are tried. */
export class SignatureChecker {
  /** Whose last signature left the query out. Trying that form first halves the work for such a client. */
  private readonly omitsQuery = new Set<string>();
  private readonly readKey = memoise((text): Signer | false => {
    const publicKey = CROSSED_OUT.test(text) ? undefined : fromAnyBase64(text);
    // Copied, since a small Buffer keeps its whole pool alive.
    return (
      publicKey?.length === 32 && {
        caller: addressOf(this.crypto, publicKey),
        publicKey: Uint8Array.from(publicKey),
      }
    );
  });

  constructor(private readonly crypto: Primitives) {}

  /** Whose key the request names, proved or not. */
  claimedCaller({ headers }: Exchange): string | undefined {
    return this.signerOf(headers.get("x-agent-pub") ?? "")?.caller;
  }

  check(exchange: Exchange, route: Route): Authentication | Promise<Authentication> {
    const [pub = "", sig = "", nonce = ""] = HEADERS.map((name) => exchange.headers.get(name)?.trim());
    const signer = this.signerOf(pub);
    const signature = fromAnyBase64(sig);
    if (!signer) return { state: "unusable", header: "x-agent-pub", masked: MASK.test(pub) };
    const { caller, publicKey } = signer;
    if (signature?.length !== 64 || CROSSED_OUT.test(sig))
      return { state: "unusable", caller, header: "x-agent-sig", masked: MASK.test(sig) };
    if (nonce === "") return { state: "unusable", caller, header: "x-agent-nonce", masked: false };
    return this.verify(exchange, route, { caller, publicKey, signature, nonce });
  }

  private signerOf(text: string): Signer | undefined {
    return (text.length <= LONGEST_KEY_TEXT && this.readKey(text)) || undefined;
  }

  private async verify(exchange: Exchange, route: Route, credentials: Credentials): Promise<Authentication> {
    const { crypto } = this;
    const { method, path, query } = exchange;
    const { caller, publicKey, signature, nonce } = credentials;
    const forms = query === "" ? [true] : this.omitsQuery.has(caller) ? [false, true] : [true, false];
    const attempts: { body: Body; coversQuery: boolean; transcript: Uint8Array }[] = [];
    for (const body of bodiesToTry(exchange, route)) {
      const bodySha256 = crypto.sha256Hex(body.bytes ?? body.text);
      for (const coversQuery of forms) {
        const transcript = requestTranscript({
          method,
          path: coversQuery ? path + query : path,
          bodySha256,
          nonce,
        });
        attempts.push({ body, coversQuery, transcript });
      }
    }
    for (const { body, coversQuery, transcript } of attempts) {
      if (!(await crypto.ed25519VerifyAhead(publicKey, transcript, signature))) continue;
      if (query !== "") this.omitsQuery[coversQuery ? "delete" : "add"](caller);
      return { state: "verified", caller, body, coversQuery, weak: false };
    }
    const lax = attempts.find(({ transcript }) => crypto.ed25519VerifyLax(publicKey, transcript, signature));
    if (lax) return { state: "verified", caller, body: lax.body, coversQuery: lax.coversQuery, weak: true };
    if (MASK.test(nonce)) return { state: "unusable", caller, header: "x-agent-nonce", masked: true };
    if (exchange.body.state !== "whole") return { state: "unchecked", caller };
    return mismatch(
      crypto,
      exchange,
      credentials,
      attempts.map(({ transcript }) => transcript),
    );
  }
}

function mismatch(
  crypto: Primitives,
  { method, origin, path, query, body: { text } }: Exchange,
  { caller, publicKey, signature, nonce }: Credentials,
  transcripts: readonly Uint8Array[],
): Authentication {
  return {
    state: "mismatch",
    caller,
    diagnose: () =>
      diagnoseSignature(crypto, { publicKey, signature, method, origin, path, query, body: text, nonce }),
    confirm: (reference) =>
      !transcripts.some((transcript) => reference.ed25519Verify(publicKey, transcript, signature)),
  };
}
