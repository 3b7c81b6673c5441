// Rewrites a capture as another lawful relay, or another recorder, would have left it.
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const renamed = (object, name) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [name(key), value]));
const isArtifact = (object) => "ciphertext" in object || "proof_signature" in object || "kty" in object;
const isChannel = (object) => "state" in object && "closed_at" in object;
const sequenceIn = (object) => ["seq", "sequence"].find((name) => name in object);
const LONG_AGO = "2026-01-02T03:04:05.000Z";

/** Applies `change` to each object of the relay's own making, deepest first. */
function walk(value, change) {
  if (Array.isArray(value)) return value.map((each) => walk(each, change));
  if (!isObject(value) || isArtifact(value)) return value;
  return change(Object.fromEntries(Object.entries(value).map(([name, each]) => [name, walk(each, change)])));
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function withReply(entry, text, status = entry.response.status) {
  const size = Buffer.byteLength(text);
  const headers = entry.response.headers.filter(({ name }) => !/^content-length$/i.test(name));
  const content = { mimeType: "application/json", size, text };
  return { ...entry, response: { ...entry.response, status, headers, bodySize: size, content } };
}

export const operationOf = (entry) => parsed(entry.request.postData?.text)?.operation ?? "";

const replies = (change) => (entries) =>
  entries.map((entry, index) => {
    const body = operationOf(entry) && parsed(entry.response.content.text);
    return body ? change(body, entry, index) : entry;
  });

const objects = (change, operation = /^private_/) =>
  replies((body, entry, index) =>
    operation.test(operationOf(entry)) && entry.response.status < 300
      ? withReply(entry, JSON.stringify(walk(body, (object) => change(object, index) ?? object)))
      : entry,
  );

/** The errors whose members the contract describes stay as they are. */
const errors = (shape) =>
  replies((body, entry) => {
    const { status, content } = entry.response;
    const [code] = /[A-Z]+(_[A-Z]+)+/.exec(content.text) ?? [];
    const isPlain = status >= 400 && status < 500 && code && !/COMMISSION|RECEPTION/.test(code);
    return isPlain ? withReply(entry, JSON.stringify(shape(code, status)), 200) : entry;
  });

const values = (change) =>
  objects((object) =>
    Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value, name) ?? value])),
  );

const items = (change) =>
  objects((object, index) => (object.envelope ? change(object, index) : undefined), /receive/);

export const RELAYS = {
  "another wrapper": replies((body, entry) => withReply(entry, JSON.stringify({ response: body }))),
  "camel case": objects((object) =>
    renamed(object, (name) =>
      name === "next_after_seq" ? name : name.replace(/_(.)/g, (_, next) => next.toUpperCase()),
    ),
  ),
  "errors as a bare code": errors((code) => ({ code, message: "No." })),
  "errors as a number": errors((code, status) => ({ code: status * 100, msg: code })),
  "errors with an inner status": errors((code, status) => ({ statusCode: status, reason: code })),
  "errors in camel case": errors((errorCode) => ({ data: null, errorCode })),
  "errors as a flag": errors((reason) => ({ data: { accepted: false, reason } })),
  "errors under a wrapper": errors((code) => ({ response: { body: { error: { code } } } })),
  "errors as a type": errors((detail) => ({ type: "error", detail })),
  "successes with a code": objects((object) =>
    object.data || object.result ? { code: "REQUEST_OK", ...object } : undefined,
  ),
  "flat envelopes": items(({ envelope, ...rest }) => ({ ...rest, ...envelope })),
  "envelopes both flat and nested": items((item) => ({ ...item, ...item.envelope })),
  "messages keyed by id": objects((object) => {
    const list = Object.keys(object).find(
      (name) => Array.isArray(object[name]) && "next_after_seq" in object,
    );
    return (
      list && {
        ...object,
        [list]: Object.fromEntries(
          object[list].map((item) => [(item.envelope ?? item.sealed ?? item).message_id, item]),
        ),
      }
    );
  }),
  "other records beside an envelope": items(({ created_at, ...item }) => ({
    ...item,
    sender: { created_at: LONG_AGO },
    committed_at: created_at,
  })),
  "numeric sequences": values((value, name) =>
    /^(seq|sequence|next_after_seq)$/.test(name) ? Number(value) : undefined,
  ),
  "numeric sequences past 2^53": values((value, name) =>
    /^(seq|sequence|next_after_seq)$/.test(name) ? 2 ** 60 + Number(value) : undefined,
  ),
  "sequences under another name": objects((object) =>
    renamed(object, (name) => (name === sequenceIn(object) ? "position" : name)),
  ),
  "receipts with a counter and no sequence": objects((object, index) => {
    const name = sequenceIn(object);
    return name && { ...object, [name]: undefined, queued: String(1000 - index) };
  }, /send/),
  "times with an offset": values((value) =>
    typeof value === "string" ? value.replace(/(T[\d:]+\.\d{3})Z$/, "$1000+00:00") : undefined,
  ),
  "times in epoch seconds": values((value, name) =>
    /_at$/.test(name) && value ? Math.floor(Date.parse(value) / 1000) : undefined,
  ),
  "zero times for unset ones": values((value, name) =>
    /_at$/.test(name) && value === null ? "0001-01-01T00:00:00Z" : undefined,
  ),
  "empty text for an unknown fingerprint": objects((object) =>
    isChannel(object)
      ? { ...object, next_key_id: "00000000-0000-0000-0000-000000000000", next_fingerprint: "" }
      : undefined,
  ),
  "a channel that keeps its first round": objects((object) => {
    if (isChannel(object)) return { ...object, round_no: 0 };
    const { round_no, ...rest } = object;
    return round_no === undefined ? undefined : { ...rest, friendship: { round_no } };
  }, /status/),
  "a status that shows an old message": objects(
    ({ round_no, ...rest }) =>
      round_no === undefined ? undefined : { ...rest, last_message: { round_no: 0 }, currentRound: round_no },
    /status/,
  ),
  "channel lists": objects(({ channel, ...rest }) => {
    if (channel === undefined) return undefined;
    return {
      ...rest,
      channels: channel ? [renamed(channel, (name) => (name === "channel_id" ? "id" : name))] : [],
    };
  }),
  "flat channels": objects(({ channel, ...rest }) => channel && { ...rest, ...channel }),
  "channels that the relay signs": objects((object) => {
    if (!isChannel(object)) return undefined;
    const shown = Object.entries(object).filter(([name]) => !/^(accept|responder)/.test(name));
    return { ...Object.fromEntries(shown), relay_signature: "A".repeat(86) };
  }),
  "a friendship's state beside its channel": objects(
    (object) =>
      object.channel?.channel_id
        ? { ...object, channel_id: object.channel.channel_id, state: "active" }
        : undefined,
    /status/,
  ),
};

const isToken = ({ name }) => /^authorization$/i.test(name);
const tokenOf = (entry) => entry.request.headers.find(isToken)?.value;
const withHeaders = (entry, headers) => ({ ...entry, request: { ...entry.request, headers } });
const withToken = (entry, token) =>
  withHeaders(
    entry,
    entry.request.headers.map((each) => (isToken(each) ? { ...each, value: `Bearer ${token}` } : each)),
  );
const sidesOf = (entries) =>
  [...new Set(entries.map(tokenOf))].map((token) => entries.filter((entry) => tokenOf(entry) === token));
const shifted = (entries, ms) =>
  entries.map((entry) => ({
    ...entry,
    startedDateTime: new Date(Date.parse(entry.startedDateTime) + ms).toISOString(),
  }));
const undated = (entries) =>
  entries.map((entry) => ({
    ...entry,
    response: {
      ...entry.response,
      headers: entry.response.headers.filter(({ name }) => !/^date$/i.test(name)),
    },
  }));
const thirds = (entries, change) =>
  [0, 1, 2].map((turn) => [entries.map((entry, index) => (index % 3 === turn ? change(entry) : entry))]);
const skewed = (entries) =>
  sidesOf(entries).map((side, index) => shifted(side, (index % 2 ? 1 : -1) * 600_000));

/** Each gives several audits, and each audit several inputs. */
export const RECORDERS = {
  "one side": (entries) => sidesOf(entries).map((side) => [side]),
  "a recorder for each side, with skewed clocks": (entries) => [skewed(entries), skewed(entries).reverse()],
  "the same without dates": (entries) => [skewed(undated(entries)), skewed(undated(entries)).reverse()],
  "two recorders that overlap": (entries) => [[entries.slice(0, -5), shifted(entries.slice(5), 3)]],
  "rotated tokens": (entries) => [
    [entries.map((entry, index) => withToken(entry, `${tokenOf(entry)?.slice(7)}${index >> 2}`))],
  ],
  "recorders that each number their tokens": (entries) => [
    sidesOf(entries).map((side) =>
      side.map((entry, index) => withToken(entry, `caller-${index < 4 ? 1 : 2}`)),
    ),
  ],
  "one word for every token": (entries) =>
    [
      ["TOKEN", 9],
      ["abc", 30],
    ].map(([word, cut]) => [
      entries.slice(0, cut).map((entry) => withToken(entry, word)),
      entries.slice(cut),
    ]),
  "dropped request headers": (entries) => thirds(entries, (entry) => withHeaders(entry, [])),
  "dropped reply bodies": (entries) =>
    thirds(entries, (entry) => ({
      ...entry,
      response: { ...entry.response, content: { ...entry.response.content, text: undefined } },
    })),
  "dropped request bodies": (entries) =>
    thirds(entries, (entry) => ({ ...entry, request: { ...entry.request, postData: undefined } })),
  "requests that overlap": (entries) =>
    thirds(entries, (entry) => ({ ...shifted([entry], -8000)[0], time: entry.time + 8000 })),
  "lost replies": (entries) => thirds(entries, (entry) => withReply(entry, "", 0)),
};
