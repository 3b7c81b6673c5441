import type { Reply } from "../../formats/exchange.js";
import { recordOrEmpty } from "../../formats/har.js";
import { parseJson } from "../../crypto/encodings.js";

const FIRST_WAIT_MS = 500;

/** RFC 9110, section 10.2.3: seconds, or a date on the server's clock. */
function retryAfterMs({ headers }: Reply): number | undefined {
  const value = headers.get("retry-after")?.trim() ?? "";
  if (/^\d+(\.\d+)?$/.test(value)) return Number(value) * 1000;
  const wait = Date.parse(value) - (Date.parse(headers.get("date") ?? "") || Date.now());
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

/** How long the reply asks us to stay away before trying again; undefined if it is final. */
export function waitAskedBy(reply: Reply, attempt: number): number | undefined {
  if (reply.status !== 429 && reply.status !== 503) return undefined;
  const asked = retryAfterMs(reply);
  if (reply.status === 503 && asked === undefined) {
    const body = recordOrEmpty(parseJson(reply.body.text));
    if ((recordOrEmpty(body.error).retryable ?? body.retryable) !== true) return undefined;
  }
  return asked ?? FIRST_WAIT_MS * 2 ** (attempt - 1);
}
