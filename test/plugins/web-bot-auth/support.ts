// A signer that is told each line of its base, so that it shares no code with the plug-in and can be made to err.
import { constants, createHash, generateKeyPairSync, sign } from "node:crypto";
import plugin from "../../../plugins/web-bot-auth/index.js";
import { testContract } from "../../../verifier/contract.js";

export const NOW = Date.UTC(2026, 0, 1) / 1000;
export const AGENT = "https://bot.example";
export const WELL_KNOWN = "/.well-known/http-message-signatures-directory";
export const MEDIA_TYPE = "application/http-message-signatures-directory+json";
export const PSS = { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 64 };

export function newKey(type = "ed25519", options = {}) {
  const { publicKey, privateKey } = generateKeyPairSync(type, options);
  const jwk = publicKey.export({ format: "jwk" });
  const id = createHash("sha256")
    .update(JSON.stringify(jwk, Object.keys(jwk).sort()))
    .digest("base64url");
  return { jwk, id, privateKey };
}

export const [KEY, OTHER] = [newKey(), newKey()];
export const digestOf = (text) => `sha-256=:${createHash("sha256").update(text).digest("base64")}:`;
export const HOST = { '"@authority"': "shop.example" };
export const MEMBER = { '"signature-agent";key="sig"': `"${AGENT}"` };

export function signature({
  label = "sig",
  key = KEY,
  lines,
  params,
  spoil = (base) => base,
  digest = null,
  options,
}) {
  const all = { created: NOW, expires: NOW + 600, keyid: `"${key.id}"`, tag: '"web-bot-auth"', ...params };
  const tail = Object.entries(all).flatMap(([name, value]) =>
    value === undefined ? [] : `;${name}=${value}`,
  );
  const input = `(${Object.keys(lines).join(" ")})${tail.join("")}`;
  const base = Object.entries({ ...lines, '"@signature-params"': input }).map((line) => line.join(": "));
  const bytes = sign(digest, Buffer.from(spoil(base.join("\n"))), { key: key.privateKey, ...options });
  return { "signature-input": `${label}=${input}`, signature: `${label}=:${bytes.toString("base64")}:` };
}

/** `also` adds lines to the usual two, and `edit` changes headers after signing. */
export function request({
  url = "https://shop.example/a",
  method,
  body,
  reply,
  headers,
  also,
  edit = {},
  ...rest
} = {}) {
  const signed = signature({ lines: { ...HOST, ...MEMBER, ...also }, ...rest });
  const all = { "signature-agent": `sig="${AGENT}"`, ...signed, ...headers };
  for (const [name, change] of Object.entries(edit)) all[name] = change(all[name]);
  const sent = Object.entries(all).filter(([, value]) => value !== undefined);
  return { url, method, body, reply, headers: Object.fromEntries(sent) };
}

export function directory({
  origin = AGENT,
  body = { keys: [{ ...KEY.jwk, kid: KEY.id }] },
  status,
  headers,
  proof,
} = {}) {
  const text = JSON.stringify(body);
  const lines = { '"@authority";req': new URL(origin).host, '"content-digest"': digestOf(text) };
  const params = { tag: '"http-message-signatures-directory"', ...proof?.params };
  const signed = proof === null ? {} : signature({ lines, ...proof, params });
  const all = { "content-type": MEDIA_TYPE, "content-digest": digestOf(text), ...signed, ...headers };
  return { url: origin + WELL_KNOWN, reply: { status, body: text, headers: all } };
}

/** A request whose member of Signature-Agent is this text. */
export const naming = (text) =>
  request({ headers: { "signature-agent": `sig=${text}` }, also: { '"signature-agent";key="sig"': text } });

/** A second signer's request, on top of the first's. It covers those of the first's headers that `also` names. */
export function chained(also, first, second) {
  const inner = request(first).headers;
  const values = {
    '"signature";key="sig"': inner.signature.slice(4),
    '"signature-input";key="sig"': inner["signature-input"].slice(4),
    ...MEMBER,
  };
  const own = { ...HOST, '"signature-agent";key="two"': '"https://browser.example"' };
  const covered = Object.entries(values).filter(([name]) => also.includes(name.split('"')[1]));
  const outer = signature({
    label: "two",
    key: OTHER,
    lines: { ...own, ...Object.fromEntries(covered) },
    ...second,
  });
  outer["signature-agent"] = 'two="https://browser.example"';
  const headers = Object.entries(inner).map(([name, value]) => [
    name,
    outer[name] ? `${value}, ${outer[name]}` : value,
  ]);
  return { url: "https://shop.example/a", headers: Object.fromEntries(headers) };
}

export function judge(samples, { keys = [KEY, OTHER], coverage } = {}) {
  return testContract(plugin, [samples].flat(), { settings: { keys: keys.map(({ jwk }) => jwk) }, coverage });
}

const short = (id) => id.replace("web-bot-auth.", "");
export const findingsIn = ({ findings }) =>
  findings.map(({ level, party, clause }) => `${level} ${party} ${short(clause)}`);
export const countsOf = ({ clauses }, name, party = "client") =>
  clauses.find((row) => short(row.id) === name && row.party === party).counts;
