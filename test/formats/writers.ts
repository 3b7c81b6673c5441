// Writes HAR entries in the other formats, as their own tools do.
import { createHash } from "node:crypto";
import { crc32, deflateRawSync } from "node:zlib";

const joined = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const bytesIn = (holder) => Buffer.from(holder?.text ?? "", holder?.encoding ?? "utf8");
const little = (...fields) =>
  joined(...fields.map(([size, value]) => Buffer.from(Uint32Array.of(value).buffer, 0, size)));

/** `members` are pairs of a name and content. `stated` overrides what the archive says of a member. */
export function zip(members, stated?) {
  const [files, directory] = [[], []];
  let offset = 0;
  for (const [name, content] of members) {
    const data = deflateRawSync(content);
    const {
      flags = 0,
      method = 8,
      crc = crc32(content),
      size = Buffer.byteLength(content),
    } = stated?.(name) || {};
    const shared = little(
      [2, 20],
      [2, flags],
      [2, method],
      [4, 0],
      [4, crc],
      [4, data.length],
      [4, size],
      [4, name.length],
    );
    directory.push(joined("PK\x01\x02\x14\0", shared, Buffer.alloc(10), little([4, offset]), name));
    files.push(joined("PK\x03\x04", shared, name, data));
    offset += files.at(-1).length;
  }
  const list = Buffer.concat(directory);
  const end = little([4, 0], [2, files.length], [2, files.length], [4, list.length], [4, offset], [2, 0]);
  return Buffer.concat([...files, list, joined("PK\x05\x06", end)]);
}

/** Moves each body to a file that is named by its digest. */
export function detached(given, member = "_file", prefix = "") {
  const entries = structuredClone(given);
  const files = new Map();
  for (const holder of entries.flatMap(({ request, response }) => [request.postData, response.content])) {
    if (!holder?.text) continue;
    const name = `${createHash("sha1").update(bytesIn(holder)).digest("hex")}.json`;
    files.set(prefix + name, bytesIn(holder));
    Object.assign(holder, {
      text: "",
      encoding: undefined,
      [member]: member === "_file" ? prefix + name : name,
    });
  }
  return { entries, files: [...files] };
}

export const network = (entries) =>
  entries.map((snapshot) => `${JSON.stringify({ type: "resource-snapshot", snapshot })}\n`).join("");

export function tnetstring(value) {
  const framed = (payload, type) => joined(`${Buffer.byteLength(payload)}:`, payload, type);
  if (value === null) return framed("", "~");
  if (Buffer.isBuffer(value)) return framed(value, ",");
  if (typeof value === "string") return framed(value, ";");
  if (typeof value === "boolean") return framed(`${value}`, "!");
  if (typeof value === "number") return framed(`${value}`, Number.isInteger(value) ? "#" : "^");
  const items = Array.isArray(value) ? value : Object.entries(value).flat();
  return framed(Buffer.concat(items.map(tnetstring)), Array.isArray(value) ? "]" : "}");
}

export const flows = (list) => Buffer.concat(list.map(tnetstring));

export function flowOf({ startedDateTime, time, request, response }) {
  const url = new URL(request.url);
  const start = Date.parse(startedDateTime) / 1000;
  const message = ({ headers }, holder) => ({
    headers: headers.map(({ name, value }) => [Buffer.from(name), Buffer.from(value)]),
    content: bytesIn(holder),
    timestamp_start: start,
    timestamp_end: start + time / 1000,
  });
  return {
    version: 21,
    type: "http",
    is_replay: null,
    client_conn: { peername: ["127.0.0.1", 50_000] },
    server_conn: { timestamp_start: start },
    request: {
      ...message(request, request.postData),
      method: Buffer.from(request.method),
      scheme: Buffer.from(url.protocol.slice(0, -1)),
      authority: Buffer.alloc(0),
      host: url.hostname,
      port: Number(url.port) || (url.protocol === "https:" ? 443 : 80),
      path: Buffer.from(url.pathname + url.search),
    },
    response:
      response.status > 0 ? { ...message(response, response.content), status_code: response.status } : null,
  };
}

export function itemOf({ startedDateTime, request, response }) {
  const url = new URL(request.url);
  const [weekday, day, month, year, clock] = new Date(startedDateTime).toUTCString().split(/,? /);
  const message = (start, { headers }, holder) =>
    joined(
      `${start}\r\n${headers.map(({ name, value }) => `${name}: ${value}\r\n`).join("")}\r\n`,
      bytesIn(holder),
    );
  return {
    time: `${weekday} ${month} ${day} ${clock} UTC ${year}`,
    host: url.hostname,
    port: url.port || (url.protocol === "https:" ? 443 : 80),
    protocol: url.protocol.slice(0, -1),
    request: message(`${request.method} ${url.pathname}${url.search} HTTP/1.1`, request, request.postData),
    response:
      response.status > 0 ? message(`HTTP/1.1 ${response.status} Fine`, response, response.content) : "",
  };
}

export function burp(items, isBase64 = true) {
  const field = ([name, value]) => {
    if (name !== "request" && name !== "response") return `<${name}>${value}</${name}>`;
    const text = Buffer.from(value)
      .toString(isBase64 ? "base64" : "latin1")
      .replaceAll("]]>", "]]]]><![CDATA[>");
    return `<${name} base64="${isBase64}"><![CDATA[${text}]]></${name}>`;
  };
  const body = items.map((item) => `<item>${Object.entries(item).map(field).join("")}</item>\n`).join("");
  const opening =
    '<?xml version="1.1"?>\n<!DOCTYPE items [<!ELEMENT items (item*)>]>\n<items burpVersion="2025.1">';
  return Buffer.from(`${opening}\n${body}</items>\n`, "latin1");
}
