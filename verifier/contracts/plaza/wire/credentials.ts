import { getOrCreate } from "../../../base/collections.js";
import { TOKEN_MASK } from "../../../base/masks.js";
import type { Exchange } from "../../../contract.js";

/** The contract does not say how credentials travel, so any of these may be one. */
const CARRIES_CREDENTIAL =
  /auth|cookie|token|(api|access|agent|device)-?key|credential|secret|session|visitor/;
/** A shorter token is a recorder's pseudonym, which another recorder may give to somebody else. */
const SHORTEST_REAL_TOKEN = 24;
/** Words, a run of one character, or the head that many signed tokens share. Each may stand for any caller's. */
const NOT_RANDOM = /^([a-z_ -]+|[A-Z_ -]+|eyJ[^.]*\.?)$|(.)\2{15}/;

export interface Credential {
  /** The request has something that could be a credential. */
  readonly isPresent: boolean;
  /** Tells bearers apart and reveals nothing of the token. Undefined when it is masked or absent. */
  readonly bearer: string | undefined;
  /** Too short or too plain to be a real token: a pseudonym, or a mask that somebody made up. */
  readonly isShort?: boolean;
  /** The recorder plainly wrote a mask in the token's place. */
  readonly isMasked?: boolean;
  /** The request has no header at all, so its recorder took them. */
  readonly isLost?: boolean;
}

export class Credentials {
  private readonly known = new Map<string, Credential>();
  private readonly byHeader = new Map<string, Credential>();

  of({ at, headers, query }: Exchange): Credential {
    // Cookies and other headers may be shared by several agents, or change with each request.
    const header = headers.get("authorization") ?? "";
    const known = this.byHeader.get(header);
    if (known) return known;
    const token = header.replace(/^\s*(bearer|basic|token)\b/i, "").trim();
    if (token !== "" && !TOKEN_MASK.test(token)) {
      const isReal = token.length >= SHORTEST_REAL_TOKEN && !NOT_RANDOM.test(token);
      const credential = getOrCreate(this.known, isReal ? token : `${at.input} ${token}`, () => ({
        isPresent: true,
        bearer: `credential ${this.known.size + 1}`,
        isShort: !isReal,
      }));
      if (isReal) this.byHeader.set(header, credential);
      return credential;
    }
    if (header.trim() !== "") return { isPresent: true, bearer: undefined, isMasked: true };
    const names = [...headers.keys()].filter((name) => headers.get(name) !== "");
    if (names.length === 0) return { isPresent: true, bearer: undefined, isLost: true };
    const isPresent = [...names, query.toLowerCase()].some(
      (name) => name !== ":authority" && CARRIES_CREDENTIAL.test(name),
    );
    return { isPresent, bearer: undefined };
  }
}
