import { toExchange } from "../../verifier/formats/entry.js";
import { withInputs } from "../../verifier/formats/input.js";

export const headers = (byName) => Object.entries(byName).map(([name, value]) => ({ name, value }));

export function entry({ request = {}, response = {}, ...rest } = {}) {
  return {
    startedDateTime: "2026-03-01T10:00:00.000Z",
    time: 5,
    request: { method: "GET", url: "http://localhost/a", headers: [], bodySize: 0, ...request },
    response: { status: 200, headers: [], bodySize: 2, content: { size: 2, text: "{}" }, ...response },
    ...rest,
  };
}

export const har = (entries, indent?) =>
  JSON.stringify({ log: { version: "1.2", entries, comment: "]}" } }, null, indent);
export const harLines = (entries) => entries.map((each) => `${JSON.stringify(each)}\n`).join("");

export async function drain(input) {
  const items = [];
  const reader = input.read();
  for (;;) {
    const step = await reader.next();
    if (step.done) return { items, ...step.value };
    items.push(...step.value);
  }
}

export const read = (content) =>
  withInputs({ inputs: [{ name: "in.har", content }] }, ([input]) => drain(input));

export const BODY = '{"id":"01M4YTWY","items":[{"n":1},{"n":2}],"note":"café, 5 €","next":null}';

export const exchangeOf = (overrides) =>
  toExchange(entry(overrides), { input: 0, recording: 0, exchange: 1, line: 1 });
export const lengthOf = (body) => ({ "content-length": String(Buffer.byteLength(body)) });
export const reply = (content, byName = {}) => ({ headers: headers(byName), bodySize: -1, content });
export const withReply = (content, byName?) => exchangeOf({ response: reply(content, byName) });
/** The reply's state and text, and the habits noted. */
export const bodyOf = ({ reply, habits }) => [reply.body.state, reply.body.text, ...habits];

/** The message with which the content is refused. */
export const refusalOf = (content) =>
  read(content).then(
    () => "it was read",
    ({ message }) => message,
  );
