// Each wrong answer is made here, as a mistaken adapter would make it.
import { bech32, bech32m } from "@scure/base";
import { DIAGNOSES } from "../../../verifier/contracts/diagnoses.js";
import { wrongTranscripts } from "../../../verifier/contracts/plaza/vectors/diagnoses-guesses.js";
import { fast } from "../../../verifier/crypto/fast.js";
import { loadCorpus } from "../../../verifier/vectors/corpus.js";
import { grouped, record } from "./record.js";

const corpus = await loadCorpus();
const vectorsOf = (op) => corpus.find((file) => file.op === op).vectors;
const vector = (id) => vectorsOf(id.split("/")[0]).find((each) => each.id === id);
const bytes = (text) => Buffer.from(text, "hex");
const hex = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part))).toString("hex");
const sha = (data) => Buffer.from(fast.sha256(data));
const NONSENSE = { "no hex": "zz", "other bytes": "ab".repeat(32) };

function causes(id, step, answers, inputChange = {}) {
  const [op, { input, output: expected }] = [id.split("/")[0], vector(id)];
  const { diagnose } = DIAGNOSES.find(({ ops }) => ops.some(({ name }) => name === op));
  const told = Object.entries(answers).map(([name, value]) => {
    const observed = value instanceof Uint8Array ? hex(value) : value;
    return [
      name,
      diagnose({ crypto: fast, op, step, input: { ...input, ...inputChange }, expected, observed }) ??
        "nothing",
    ];
  });
  return [`${id}, ${step}`, ...grouped(told).map((line) => `  ${line}`)];
}

const mapped = (answers, change) =>
  Object.fromEntries(Object.entries(answers).map(([name, value]) => [name, change(value)]));

function* addresses() {
  const { input, output } = vector("address/ordinary");
  const [key, { prefix, words }] = [bytes(input.public_key), bech32.decode(output.address)];
  const spell = (data) => bech32.encode(prefix, bech32.toWords(data));
  const hashes = {
    hex: sha(hex(key)),
    base64: sha(key.toString("base64")),
    twice: sha(sha(key)),
    unhashed: key,
  };
  yield* causes("address/ordinary", "key_hash", { ...hashes, cut: sha(key).subarray(0, 20), ...NONSENSE });
  yield* causes("address/ordinary", "address", {
    ...mapped(hashes, (hash) => spell(hash.subarray(0, 20))),
    ...{
      prefix: bech32.encode("bc", words),
      bech32m: bech32m.encode(prefix, words),
      upper: output.address.toUpperCase(),
    },
    ...{
      segwit: bech32.encode(prefix, [0, ...words]),
      whole: spell(sha(key)),
      tail: spell(sha(key).subarray(12)),
    },
    ...NONSENSE,
  });
  const keys = vector("checkin-key/ordinary");
  yield* causes(keys.id, "public_key", { x25519: fast.x25519PublicKey(bytes(keys.input.seed)), ...NONSENSE });
  yield* causes(keys.id, "address", { unhashed: spell(bytes(keys.output.public_key).subarray(0, 20)) });
  yield* causes("checkin-open/ordinary", "address", {
    upper: vector("checkin-open/ordinary").output.address.toUpperCase(),
    ...NONSENSE,
  });
}

function* numbers() {
  const week = vector("receipt-week/midweek");
  const days = (count) => new Date(Date.parse(week.output.week) + count * 864e5).toISOString().slice(0, 10);
  const sunday = `${days(6)}T23:00:00`;
  for (const received_at of [week.input.received_at, `${sunday}Z`, `${sunday}z`, `${sunday}+00:00`]) {
    yield `received at ${received_at}:`;
    yield* causes(
      week.id,
      "week",
      { Sunday: days(-1), Tuesday: days(1), next: days(7), last: days(-7) },
      { received_at },
    );
  }
  for (const { id, output } of ["ulid/ordinary", "ulid/largest"].map(vector)) {
    const time = output.time_ms;
    yield* causes(id, "time_ms", {
      floored: Math.floor(time / 1000),
      seconds: time / 1000,
      int32: time | 0,
      uint32: time >>> 0,
      other: 1,
    });
  }
  const projection = vector("projection/rework-1").output.projection;
  yield* causes("projection/rework-1", "projection", {
    band: { ...projection, rework_band: "none" },
    other: { ...projection, blocked: 1 },
  });
  const json = '{"context":{"a":"\u{1f600}"}}';
  yield* causes("feedback-check/least", "request_bytes", { units: 22, characters: 21, other: 3 }, { json });
  yield* causes("feedback-check/least", "context_bytes", { units: 10, characters: 9, other: 3 }, { json });
  yield* causes("feedback-check/least", "accepted", NONSENSE);
  yield* causes("cursor/past-2-53", "value", { rounded: "0020000000000000", ...NONSENSE });
  for (const { id, output } of vectorsOf("cursor-order"))
    yield* causes(
      id,
      "order",
      Object.fromEntries([-1, 0, 1].filter((order) => order !== output.order).map((order) => [order, order])),
    );
  const life = vector("lifetime/envelope-longest").output.lifetime_ms;
  const errors = Object.fromEntries(
    [0, 900_000, -3_600_000, 999, -999, 1000, -1000].map((ms) => [`off by ${ms}`, life + ms]),
  );
  yield* causes("lifetime/envelope-longest", "lifetime_ms", { seconds: life / 1000, ...errors });
  yield* causes("base64url/key", "bytes", NONSENSE);
}

function* ciphers() {
  const { id, input, output } = vector("checkin-seal/least");
  const [seed, nonce, key, aad, plaintext] = [
    input.seed,
    input.nonce,
    output.key,
    output.aad,
    output.plaintext,
  ].map(bytes);
  const keyWith = (salt) => fast.hkdfSha256(seed, salt, Buffer.from("checkin-encryption"), 32);
  const indented = Buffer.from(JSON.stringify(JSON.parse(plaintext), null, 2));
  const salts = {
    empty: Buffer.alloc(0),
    unhashed: Buffer.from(`agenthappiness:v0\n${output.address}`),
    address: sha(output.address),
  };
  yield* causes(id, "salt", { ...salts, ...NONSENSE });
  yield* causes(id, "key", { seed, ...mapped(salts, keyWith), ...NONSENSE });
  for (const each of [id, "checkin-aad/ordinary", "checkin-open/ordinary"])
    yield* causes(each, "aad", { none: "", newline: `${vector(each).output.aad}0a`, ...NONSENSE });
  yield* causes(id, "plaintext", { indented, ...NONSENSE });
  yield* causes("checkin-open/ordinary", "plaintext", { indented });
  const seals = {
    "no AAD": fast.aesGcmSeal(key, nonce, plaintext, Buffer.alloc(0)),
    "seed as key": fast.aesGcmSeal(seed, nonce, plaintext, aad),
    indented: fast.aesGcmSeal(key, nonce, indented, aad),
  };
  yield* causes(id, "ciphertext", { indented: seals.indented.ciphertext, ...NONSENSE });
  yield* causes(id, "tag", { ...mapped(seals, ({ tag }) => tag), ...NONSENSE });
  const url = (data) => Buffer.from(data).toString("base64url");
  const envelopes = mapped(seals, ({ ciphertext, tag }) => ({
    ...output.envelope,
    ciphertext_b64url: url(ciphertext),
    tag_b64url: url(tag),
  }));
  yield* causes(id, "envelope", { ...envelopes, "bad nonce": { ...output.envelope, nonce_b64url: "!" } });
  const sent = JSON.parse(vector("envelope-digest/with-projection").input.json);
  const canonical = JSON.parse(bytes(vector("envelope-digest/with-projection").output.canonical));
  const texts = {
    indented: JSON.stringify(canonical, null, 2),
    redacted: JSON.stringify({ ...canonical, projection: null }),
    unsorted: JSON.stringify(sent),
  };
  yield* causes("envelope-digest/with-projection", "canonical", { ...mapped(texts, hex), ...NONSENSE });
  yield* causes("envelope-digest/with-projection", "digest", { ...mapped(texts, sha), ...NONSENSE });
  yield* causes("canonical-json/sorted", "canonical", {
    "as given": hex(vector("canonical-json/sorted").input.json),
    ...NONSENSE,
  });
}

function* requests() {
  const { id, input, output } = vector("request-sign/post");
  const text = String(bytes(output.transcript));
  const texts = {
    newline: `${text}\n`,
    crlf: text.replaceAll("\n", "\r\n"),
    method: text.replace("POST", "post"),
    query: text.replace(input.path, `${input.path}?a=1`),
    slash: text.replace(input.path, input.path.slice(1)),
  };
  const signatures = mapped(texts, (each) =>
    Buffer.from(fast.ed25519Sign(bytes(input.seed), Buffer.from(each))),
  );
  yield* causes(id, "body_sha256", {
    empty: sha(""),
    indented: sha(JSON.stringify(JSON.parse(bytes(input.body)), null, 2)),
    ...NONSENSE,
  });
  yield* causes(id, "transcript", { ...mapped(texts, hex), ...NONSENSE });
  yield* causes(
    id,
    "transcript",
    { "query left out": hex(text), "with query": hex(`${texts.query}\n`) },
    { path: `${input.path}?a=1` },
  );
  yield* causes(id, "signature", { ...signatures, ...NONSENSE });
  yield* causes(id, "headers", {
    crlf: { "x-agent-sig": signatures.crlf.toString("base64") },
    right: output.headers,
    none: {},
  });
  yield* causes("request-verify/post", "transcript", {
    newline: `${vector("request-verify/post").output.transcript}0a`,
  });
}

function* boxes() {
  const { id, input, output } = vector("box-seal/ordinary");
  const {
    shared_secret,
    box_key,
    nonce,
    box,
    ephemeral_public_key: ours,
    public_key: theirs,
    plaintext,
  } = mapped({ ...input, ...output }, bytes);
  const [both, body] = [Buffer.concat([ours, theirs]), box.subarray(32)];
  const nonces = mapped(
    {
      ...{
        swapped: fast.blake2b(Buffer.concat([theirs, ours]), 24),
        long: fast.blake2b(both, 64),
        half: fast.blake2b(both, 32),
      },
      ...{ sha256: sha(both), alone: fast.blake2b(ours, 24), zeros: Buffer.alloc(24) },
    },
    (each) => each.subarray(0, 24),
  );
  const keys = { raw: shared_secret, hashed: sha(shared_secret) };
  yield* causes(id, "shared_secret", { box_key, ...NONSENSE });
  yield* causes(id, "box_key", { ...keys, ...NONSENSE });
  yield* causes(id, "nonce", { ...nonces, ...NONSENSE });
  yield* causes(id, "box", {
    ...{
      "tag last": hex(ours, body.subarray(16), body.subarray(0, 16)),
      body,
      "key last": hex(body, ours),
      nonce: hex(ours, nonce, body),
    },
    ...mapped(nonces, (each) => hex(ours, fast.secretboxSeal(box_key, each, plaintext))),
    ...mapped(keys, (each) => hex(ours, fast.secretboxSeal(each, nonce, plaintext))),
  });
  yield* causes("box-open/ordinary", "nonce", { zeros: nonces.zeros });
}

/** Each line left out in turn, and some other mistakes, as seen in each of the op's steps. */
function* transcripts(op) {
  const { id, input, output } = vector(`${op}/ordinary`);
  const text = String(bytes(output.transcript));
  const lines = text.split("\n");
  const dropped = Object.fromEntries(
    lines.map((_, index) => [`no line ${index}`, lines.toSpliced(index, 1).join("\n")]),
  );
  const few = { crlf: lines.join("\r\n"), reversed: lines.toReversed().join("\n"), hashed: sha(text) };
  yield* causes(id, "transcript", { ...mapped({ ...dropped, ...few }, hex), ...NONSENSE });
  if (output.digest) yield* causes(id, "digest", mapped(few, sha));
  if (output.accepted) yield* causes(id, "accepted", NONSENSE);
  if (op === "offer-sign")
    yield* causes(
      id,
      "signature",
      mapped(few, (each) => fast.ed25519Sign(bytes(input.seed), Buffer.from(each))),
    );
  const others = {
    ...{ signed: sha(text), fingerprint: output.signer_fingerprint, peer: output.peer_fingerprint },
    ...{ json: sha(JSON.stringify(input.signer)), header: vector("message-header/ordinary").output.digest },
    swapped: vector("offer-digest/parties-swapped").output.digest,
  };
  for (const step of Object.keys(output).filter((name) => /_(digest|fingerprint)$/.test(name)))
    yield* causes(
      id,
      step,
      Object.fromEntries(Object.entries(others).filter(([, value]) => value && value !== output[step])),
    );
}

function guesses(lines, values) {
  const right = lines.join("\n");
  const shown = (text) =>
    JSON.stringify(
      text
        .split("\n")
        .map((line, index) => (line === lines[index] ? "=" : line))
        .join("|"),
    );
  return grouped([...wrongTranscripts(right, values)].map(([cause, text]) => [shown(text), cause]));
}

const PAYLOAD = vector("message-payload/ordinary");
const TIMES = { a_at: "2026-01-02T03:04:05.120+00:00", b_at: "2026-01-02T03:04:06Z" };
const HASH = "6a".repeat(32);
const OPS =
  "key-proof-sign fingerprint offer-sign acceptance-verify message-header message-sign acknowledgement-verify message-digest";

await record(
  import.meta.url,
  "The cause that each wrong answer to a vector is told. In a guess, = is a line left as it was.",
  {
    addresses,
    numbers,
    ciphers,
    requests,
    boxes,
    ...Object.fromEntries(OPS.split(" ").map((op) => [op, () => transcripts(op)])),
    payloads: () =>
      causes(PAYLOAD.id, "payload", {
        indented: hex(JSON.stringify(JSON.parse(bytes(PAYLOAD.output.payload)), null, 2)),
        ...NONSENSE,
      }),
    guesses: () => [
      ...guesses(["L", TIMES.a_at, TIMES.b_at], TIMES),
      ...guesses(["L", "17", "7", "Aa-Bb-Cc", "dd-ee-ff"], {
        z_id: "dd-ee-ff",
        n: 7,
        absent: 1,
        in: { a_id: "Aa-Bb-Cc", b_id: "Aa-Bb-Cc" },
      }),
      ...guesses([HASH, "L"], { "a hash": HASH, "b hash": "b".repeat(8) }),
      ...["key.x", "signature", "ciphertext", "signature.kind", "odd_at"].flatMap((name) =>
        guesses(["L", "QUJDREVG"], { [name]: "QUJDREVG" }).slice(-2),
      ),
      ...[`0${HASH}`, `${HASH}z`].flatMap((text) => guesses([text], { text }).slice(-1)),
    ],
  },
);
