import { getOrCreate } from "../../../base/collections.js";
import { mayBeMask } from "../../../base/masks.js";
import { memoise } from "../../../base/memoise.js";
import { recordingOf, type Audit, type Exchange, type Habit } from "../../../contract.js";
import { passesSodiumChecks } from "../../../crypto/ed25519-checks.js";
import { fromAnyBase64 } from "../../../crypto/encodings.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { addressOf } from "../constructions/address.js";
import { requestTranscript } from "../constructions/request-signature.js";
import type { SignedRequest } from "../diagnosis/signature.js";
import { pathsOf, recordedOf, undoingsFor, type Undoing } from "./as-sent.js";
import { isFeedbackRoute, isPublicRoute, needsSignature, type Route } from "./routes.js";

/** 32 bytes in base64, and the padding that a forgiving decoder takes. */
const LONGEST_KEY_TEXT = 45;
/** A mask that keeps the length still decodes. */
const CROSSED_OUT = /^x+=*$/i;
/** Base64 from a log that URL-decodes or URL-encodes its values. */
const URL_CODED = /^(?=.{44,88}$)[\w/]* [\w/ ]*=+$|^[\w%]{44,264}%3D$/i;
const CURSOR = /"next_after"\s*:\s*"([^"\\]{1,512})"/;
/** A search takes some hundred verifications. After this many in vain on one route, only what has worked is tried. */
const MOST_VAIN_SEARCHES = 4;
const MOST_LEARNT = 16;

/** No signature to verify. `masked`: the header looks as if a recorder blanked it. */
export interface Unusable {
  readonly state: "unusable";
  readonly caller?: string;
  readonly header: string;
  readonly masked: boolean;
  /** Where the header has a value, which may be spelt wrongly. */
  readonly request: SignedRequest | undefined;
}

export interface Verified {
  readonly state: "verified";
  readonly caller: string;
  /** With the body and the query that the signature proves. */
  readonly exchange: Exchange;
  /** The path that was signed, which may have a gateway's prefix. */
  readonly path: string;
  readonly coversQuery: boolean;
  readonly bodySha256: string;
  /** Which one it was, where the request could have been signed in several forms. */
  readonly form: number | undefined;
  /** Only a verifier laxer than libsodium accepts it. */
  readonly weak: boolean;
  /** It fails as recorded, and verifies once this change is undone. Either the recorder or the client made the change. */
  readonly undone?: { readonly habit: Habit; readonly failure: Failed };
}

/** `unchecked`: it does not verify, and the body may not be what was sent. */
export interface Failed {
  readonly state: "mismatch" | "unchecked";
  readonly caller: string;
  readonly credentials: Credentials;
  readonly request: SignedRequest;
  /** Each that was tried. */
  readonly transcripts: readonly Uint8Array[];
}

export type Authentication = Unusable | Verified | Failed;

interface Signer {
  readonly caller: string;
  readonly publicKey: Uint8Array;
}

interface Credentials extends Signer {
  readonly signature: Uint8Array;
  readonly nonce: string;
}

interface Attempt extends Pick<Verified, "path" | "coversQuery" | "bodySha256" | "form"> {
  readonly transcript: Uint8Array;
}

/** A gateway that sets a header again makes it a list of equal values. */
function headerOf({ headers }: Exchange, name: string): string {
  const text = headers.get(name)?.trim() ?? "";
  const values = text.includes(",") ? new Set(text.split(/\s*,\s*/)) : undefined;
  return values?.size === 1 ? [...values].join() : text;
}

/** What a diagnosis needs. It does not keep the reply alive. */
export function requestOf(exchange: Exchange): SignedRequest {
  const { method, origin, query, body } = exchange;
  const [pub = "", sig = "", nonce = ""] = ["pub", "sig", "nonce"].map((name) =>
    headerOf(exchange, `x-agent-${name}`),
  );
  return { method, origin, paths: pathsOf(exchange), query, body: body.bytes ?? body.text, pub, sig, nonce };
}

function unusable(exchange: Exchange, header: string, caller?: string): Unusable {
  const text = headerOf(exchange, header);
  const masked = mayBeMask(text) || URL_CODED.test(exchange.headers.get(header) ?? "");
  return {
    state: "unusable",
    caller,
    header,
    masked,
    request: text && !masked ? requestOf(exchange) : undefined,
  };
}

function verified(
  caller: string,
  exchange: Exchange,
  { path, coversQuery, bodySha256, form }: Attempt,
  weak = false,
): Verified {
  const { body } = exchange;
  const proved: Exchange =
    body.state === "whole" ? exchange : { ...exchange, body: { ...body, state: "whole" } };
  return { state: "verified", caller, exchange: proved, path, coversQuery, bodySha256, form, weak };
}

/** Whose request it is. A key that no signature proves may be a recorder's pseudonym, and is, if the reply is another's. */
export function callerOf(
  { reply }: Exchange,
  route: Route,
  { state, caller }: Authentication,
): string | undefined {
  if (state === "verified" || caller === undefined || isFeedbackRoute(route) || isPublicRoute(route))
    return caller;
  const text = reply?.body.text ?? "";
  return text.includes("agnt1") && !text.includes(caller) ? undefined : caller;
}

function formKey(caller: string, route: Route, { query }: Exchange): string {
  return `${caller} ${route} ${query === ""}`;
}

/** The server had to check the signature, and served the request. */
function seemsChecked(exchange: Exchange, route: Route): boolean {
  const { body, reply } = exchange;
  return !!reply && reply.status < 300 && body.state === "whole" && needsSignature(route, exchange);
}

/** Checks `ag3nt-req:v1` signatures. Its public implementations differ on the query, so both forms are tried. */
export class SignatureChecker {
  /** Which of the forms a caller's last signature had. Trying that one first halves the work. */
  private readonly usualForms = new Map<string, number>();
  /** By caller and route. */
  private readonly cursors = new Map<string, string>();
  /** By recording and route: what has worked, and how many searches have been in vain since. */
  private readonly searches = new Map<string, { learnt: Undoing[]; vain: number }>();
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

  constructor(
    private readonly crypto: Primitives,
    private readonly presumesGood?: Audit["presumesGood"],
  ) {}

  /** Whose key the request names, proved or not. */
  claimedCaller(exchange: Exchange): string | undefined {
    return this.signerOf(headerOf(exchange, "x-agent-pub"))?.caller;
  }

  /** Checks the request as it was recorded. */
  check(exchange: Exchange, route: Route): Authentication | Promise<Authentication> {
    const [pub, sig] = [headerOf(exchange, "x-agent-pub"), headerOf(exchange, "x-agent-sig")];
    const [signer, signature, nonce] = [
      this.signerOf(pub),
      fromAnyBase64(sig),
      headerOf(exchange, "x-agent-nonce"),
    ];
    if (!signer) return unusable(exchange, "x-agent-pub");
    const { caller, publicKey } = signer;
    if (signature?.length !== 64 || CROSSED_OUT.test(sig)) return unusable(exchange, "x-agent-sig", caller);
    if (nonce === "") return unusable(exchange, "x-agent-nonce", caller);
    const attempts = this.attemptsAt(exchange, nonce);
    const form = attempts.length > 1 ? this.usualForms.get(formKey(caller, route, exchange)) : 0;
    const usual = form === undefined ? undefined : attempts[form];
    if (usual && seemsChecked(exchange, route) && this.presumesGood?.(publicKey, usual.transcript, signature))
      return verified(caller, exchange, usual);
    return this.verify(exchange, { caller, publicKey, signature, nonce }, attempts, usual);
  }

  /** Undoes whatever change makes a failed signature verify. It learns from each exchange, so call it in file order. */
  restore(exchange: Exchange, route: Route, checked: Authentication): Authentication {
    if (checked.state === "unusable") return checked;
    if (checked.state === "verified" && checked.form !== undefined)
      this.usualForms.set(formKey(checked.caller, route, exchange), checked.form);
    const cursor =
      route === "list" || route === "export"
        ? this.turnPage(`${checked.caller} ${route}`, exchange)
        : undefined;
    return checked.state === "verified"
      ? checked
      : (this.search(exchange, route, checked, cursor) ?? checked);
  }

  /** Gives the cursor that led to this page, and keeps the next. */
  private turnPage(reader: string, { reply }: Exchange): string | undefined {
    const cursor = this.cursors.get(reader);
    if (reply?.status !== 200) return cursor;
    const { text } = reply.body;
    const next = CURSOR.exec(text.slice(Math.max(0, text.lastIndexOf('"next_after"'))))?.[1];
    // Copied, since a piece of a string keeps the whole page alive.
    if (next) this.cursors.set(reader, Buffer.from(next).toString());
    else this.cursors.delete(reader);
    return cursor;
  }

  private search(
    exchange: Exchange,
    route: Route,
    failure: Failed,
    cursor: string | undefined,
  ): Verified | undefined {
    const { caller, publicKey, signature, nonce } = failure.credentials;
    const past = getOrCreate(this.searches, `${recordingOf(exchange.at)} ${route}`, () => ({
      learnt: [],
      vain: 0,
    }));
    if (past.vain >= MOST_VAIN_SEARCHES && past.learnt.length === 0) return undefined;
    const recorded = recordedOf(exchange, route, cursor);
    const tried = new Set([exchange.body.text + exchange.query]);
    for (const undoing of past.learnt.concat(
      past.vain < MOST_VAIN_SEARCHES ? undoingsFor(route, recorded) : [],
    )) {
      const { text = recorded.text, query = recorded.query } = undoing.apply(recorded) ?? {};
      if (tried.has(text + query)) continue;
      tried.add(text + query);
      const sent: Exchange = { ...exchange, query, body: { state: "whole", text } };
      const fit = this.attemptsAt(sent, nonce)
        .filter(({ coversQuery }) => coversQuery || query === recorded.query)
        .find(({ transcript }) => this.crypto.ed25519Verify(publicKey, transcript, signature));
      if (!fit) continue;
      past.learnt = [...new Set([undoing, ...past.learnt])].slice(0, MOST_LEARNT);
      past.vain = 0;
      return { ...verified(caller, sent, fit), undone: { habit: undoing.habit, failure } };
    }
    past.vain++;
    return undefined;
  }

  private signerOf(text: string): Signer | undefined {
    return (text.length <= LONGEST_KEY_TEXT && this.readKey(text)) || undefined;
  }

  private attemptsAt(exchange: Exchange, nonce: string): Attempt[] {
    const { method, query, body } = exchange;
    const bodySha256 = this.crypto.sha256Hex(body.bytes ?? body.text);
    const attempts: Attempt[] = [];
    const [paths, queries] = [pathsOf(exchange), query === "" ? [""] : [query, ""]];
    const forms = paths.length * queries.length;
    for (const path of paths) {
      for (const signed of queries) {
        const transcript = requestTranscript({ method, path: path + signed, bodySha256, nonce });
        const form = forms > 1 ? attempts.length : undefined;
        attempts.push({ path, coversQuery: signed === query, bodySha256, form, transcript });
      }
    }
    return attempts;
  }

  private async verify(
    exchange: Exchange,
    credentials: Credentials,
    attempts: readonly Attempt[],
    usual: Attempt | undefined,
  ): Promise<Authentication> {
    const { crypto } = this;
    const { caller, publicKey, signature, nonce } = credentials;
    for (const attempt of usual ? new Set([usual, ...attempts]) : attempts) {
      if (await crypto.ed25519VerifyAhead(publicKey, attempt.transcript, signature))
        return verified(caller, exchange, attempt);
    }
    // Where libsodium's own checks pass, a laxer verifier has the same answer.
    const lax =
      !passesSodiumChecks(publicKey, signature) &&
      attempts.find(({ transcript }) => crypto.ed25519VerifyLax(publicKey, transcript, signature));
    if (lax) return verified(caller, exchange, lax, true);
    if (mayBeMask(nonce)) return unusable(exchange, "x-agent-nonce", caller);
    return {
      state: exchange.body.state === "whole" ? "mismatch" : "unchecked",
      caller,
      credentials,
      request: requestOf(exchange),
      transcripts: attempts.map(({ transcript }) => transcript),
    };
  }
}
