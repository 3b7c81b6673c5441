// What the checks of requests and of directories share.
import { hash } from "node:crypto";
import {
  dateOf,
  lostByRecorder,
  ourReading,
  type Body,
  type Claim,
  type Exchange,
} from "../../verifier/contract.js";
import { bytesIn, membersOf } from "./signatures.js";

/** How far two clocks may differ, in seconds. The draft sets no limit. */
export const SKEW = 300;
export const THUMBPRINT = /^[\w-]{42}[AEIMQUYcgkosw048]$/;
const PRIVATE_HOST =
  /^https?:\/\/(\[[^\]]*\]|[\d.]+|[^./:]+|[^/:]*\.(localhost|local|internal|svc|lan))(:\d+)?(\/|$)/i;

export const MASKED = lostByRecorder(
  "The recorder masked or dropped a signature, or a value that it covers.",
  "Export the capture with those values as they travelled.",
);
export const RECOMMENDED = ourReading("The draft recommends this, and does not require it.");
export const OLDER_DRAFT = ourReading(
  "Earlier revisions of the draft allowed this, and verifiers may accept it.",
);

/** In seconds, by the recorder's clock and by the server's. Either may be the wrong one. */
export function clocksOf(exchange: Exchange): number[] {
  return [exchange.start, dateOf(exchange) ?? exchange.start].map((ms) => ms / 1000);
}

export function showsProxy({ headers }: Exchange): boolean {
  return [...headers.keys()].some((name) => /^(via|forwarded|x-forwarded-.*)$/.test(name));
}

export function ifLocal(url: string): Claim | false {
  return PRIVATE_HOST.test(url) && ourReading("The address is a private one, so this may be a test.");
}

/** Undefined if the header has no digest that RFC 9530 counts as sound. */
export function digestFits(header: string | undefined, body: Omit<Body, "state">): boolean | undefined {
  const fits = membersOf(header)
    .filter(({ label }) => label === "sha-256" || label === "sha-512")
    .map((each) =>
      bytesIn(each)?.equals(hash(each.label.replace("-", ""), body.bytes ?? body.text, "buffer")),
    );
  return fits.length > 0 ? fits.every(Boolean) : undefined;
}
