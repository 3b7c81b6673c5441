// Files that people hand over and no reader takes. Each gets one line: what it seems to be, and what to do.
import { inputError } from "./input-error.js";

export const UNPACK = "unpack it and give the capture inside";
const EXPORT = "export the traffic from it as a HAR";
const RECORD = "which holds no traffic; record the client with wireproof record";
const LOG = "write the log as JSON lines with headers and bodies, and give it with --map";
const ANY =
  "give a HAR, a packet capture, mitmproxy flows, a Playwright zip, Burp's saved items or a log of JSON lines";

/** Each pattern is for the file's start, read one byte to a character. */
/* eslint-disable no-control-regex */
const KINDS: readonly (readonly [RegExp, string])[] = [
  [
    /^(7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|\x04\x22\x4d\x18|\x1f\x8b|\x78[\x01\x9c\xda])|^.{257}ustar/s,
    `an archive or compressed data; ${UNPACK}`,
  ],
  [
    /^(%PDF-|\x89PNG|\xff\xd8\xff|GIF8|\xd0\xcf\x11\xe0|\{\\rtf)/,
    "a document or a picture; ask for the capture itself",
  ],
  [/^version https:\/\/git-lfs/, "a Git LFS pointer; fetch the file itself with git lfs pull"],
  [/^SQLite format 3/, `some tool's database; ${EXPORT}`],
  [
    /^\xac\xed\0\x05|^\[\s*\{\s*"status": ?"[A-Z_]+",\s*"method"|^<[^]*<charles-session/,
    `a Charles session; ${EXPORT}`,
  ],
  [/^\{\s*"constants":\s*\{/, "Chrome's NetLog; save a HAR from the Network panel of its developer tools"],
  [/^\[\s*\{\s*"_index": ?"packets-/, "Wireshark's JSON export; give the pcap or pcapng file itself"],
  [/^\{\s*"info":\s*\{\s*"_postman_id"/, `a Postman collection, ${RECORD}`],
  [/^\{\s*"_type": ?"export",\s*"__export_format"/, `an Insomnia collection, ${RECORD}`],
  [/^(\{\s*")?(openapi|swagger)"?: ?["']?\d\./, `an OpenAPI description, ${RECORD}`],
  [
    /^<[^]*<(!DOCTYPE )?issues\b/,
    "Burp's report of issues; select the requests in Burp's HTTP history, and choose Save items",
  ],
  [/^<(!doctype html|html|head)/i, "a web page, as when a download needs a login; get the capture itself"],
  [/^</, `XML that is not Burp's saved items; ${ANY}`],
  [
    /^(#[^\n]*\n)*(CLIENT|SERVER)_[A-Z_0]+ [\da-fA-F]{64} /,
    "a TLS key log; give it with --tls-keys, beside the packet capture",
  ],
  [/^-----BEGIN /, `a key or certificate; ${ANY}`],
  [
    /^([A-Z]{3,7} \S+ HTTP\/\d|HTTP\/\d|curl |\* +(Trying|Host) )/,
    "HTTP as plain text, which has no times; record the client with wireproof record",
  ],
  [/^\S+ \S+ \S+ \[\d\d\/\w{3}\/\d{4}/, `an access log in plain text; ${LOG}`],
  [/^\[?(\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d|INFO|DEBUG|WARN|ERROR)/, `a log in plain text; ${LOG}`],
  [/^(?![[{])([\w" .-]{1,40}[,;\t]){2,}[\w" .-]{1,40}\r?\n/, `a table, such as CSV; ${LOG}`],
  // JSON and an empty file are left to the reader of HAR, which has words for each.
  [/^(?![[{]|$)[^]*[\0-\x08]/, `binary data of no known format, or text that must be saved as UTF-8; ${ANY}`],
  [/^(?![[{]|$)/, `text of no known format; ${ANY}`],
];
/* eslint-enable no-control-regex */

/** Without a byte order mark or leading blanks. */
export function startOf(head: Buffer): string {
  return head.toString("latin1", 0, 4096).replace(/^(\xef\xbb\xbf)?[ \t\r\n]*/, "");
}

export function refuseOtherFile(name: string, head: Buffer): void {
  const start = startOf(head);
  const kind = KINDS.find(([pattern]) => pattern.test(start))?.[1];
  if (kind) throw inputError(name, `seems to be ${kind}`);
}
