// Changes to recorded entries, and what an audit then finds.
import { harFile } from "../../fixtures/har.js";
import { audit } from "../../verifier/index.js";

export async function findingsIn(entries, options = {}) {
  return (
    await audit({ inputs: [{ name: "capture", content: harFile(entries) }], coverage: "callers", ...options })
  ).findings;
}

/** The violated clauses, without their contract's name. */
export async function violations(entries, options?) {
  const proven = (await findingsIn(entries, options)).filter(({ level }) => level === "violation");
  return [...new Set(proven.map(({ clause }) => clause.replace(/^\w+\./, "")))].sort();
}

export function withHeaders(entry, side, values) {
  const kept = entry[side].headers.filter(({ name }) => !(name in values));
  const added = Object.entries(values).flatMap(([name, value]) => (value ? [{ name, value }] : []));
  return { ...entry, [side]: { ...entry[side], headers: [...kept, ...added] } };
}

export function replyOf(entry) {
  return JSON.parse(entry.response.content.text);
}

export function withReply(entry, body, status = entry.response.status) {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const size = Buffer.byteLength(text);
  const { response } = withHeaders(entry, "response", { "content-length": String(size) });
  const content = { ...response.content, text, size };
  return { ...entry, response: { ...response, status, content, bodySize: size } };
}
