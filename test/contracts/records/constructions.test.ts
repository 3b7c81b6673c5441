import { FIXTURE_PROFILE } from "../../../fixtures/plaza/profile.js";
import { EDITION as HAPPINESS } from "../../../verifier/contracts/happiness/edition.js";
import { SIGNED_KINDS } from "../../../verifier/contracts/plaza/constructions/artifacts.js";
import {
  checkPlazaLayouts,
  isAtHand,
} from "../../../verifier/contracts/plaza/constructions/check-layouts.js";
import {
  holdsDigest,
  literalsOf,
  namesBothFingerprints,
  unbound,
} from "../../../verifier/contracts/plaza/constructions/coverage.js";
import { bundleAsJson } from "../../../verifier/contracts/plaza/constructions/json-layouts.js";
import {
  contextOf,
  everyOrder,
  FACT_NAMES,
  factsOf,
} from "../../../verifier/contracts/plaza/constructions/specimens.js";
import { Transcripts } from "../../../verifier/contracts/plaza/constructions/transcripts.js";
import {
  LAYOUT_NAMES,
  ROLE_PAIRS,
  typeOf,
  VOCABULARY,
} from "../../../verifier/contracts/plaza/constructions/vocabulary.js";
import { EDITION as PLAZA } from "../../../verifier/contracts/plaza/edition.js";
import { fast } from "../../../verifier/crypto/fast.js";
import { grouped, mark, record } from "./record.js";

const under = (layouts, rest = {}) => new Transcripts(fast, { layouts, ...rest });
const table = (list, outcome) =>
  grouped(list.map((each) => [typeof each === "string" ? each : JSON.stringify(each), outcome(each)]));

function mistakeIn(layouts) {
  try {
    checkPlazaLayouts(layouts, (path, problem) => new Error(`${path.join(".")} ${problem}`));
    return "none";
  } catch ({ message }) {
    return message;
  }
}

function* names() {
  const fields = [...VOCABULARY.fields].filter(
    ([name]) => !/^(peer|initiator|responder|lower|higher)/.test(name),
  );
  yield* grouped(fields.map(([name, { type, longest = "" }]) => [name, `${type} ${longest}`]));
  yield* table(
    ["key_ids", "request_keys", "a_request_key", "signatures", "a.xy", "ciphertexts", "a_ciphertext"],
    typeOf,
  );
  const tried =
    "text origin bundle.proof_signature signer.key_id offer.signature acceptance.signature envelope.signature envelope.ciphertext acknowledgement.key_id";
  yield* table(LAYOUT_NAMES, (layout) =>
    tried
      .split(" ")
      .filter((field) => isAtHand(layout, field))
      .join(" "),
  );
  yield JSON.stringify(bundleAsJson(true));
}

function* specimens() {
  yield JSON.stringify(factsOf(0));
  for (const kind of SIGNED_KINDS) {
    const unboundFacts = unbound(new Transcripts(fast, FIXTURE_PROFILE), kind, FACT_NAMES);
    yield `${kind} ${mark(everyOrder(kind))} ${mark(contextOf(kind, factsOf(0)))} leaves out ${unboundFacts.join(" ")}`;
  }
}

function* roles() {
  const [signer, peer] = [
    { key_id: "B", visitor_id: "1" },
    { key_id: "a", visitor_id: "1" },
  ];
  const [both, ids] = [{ signer, peer }, (pair) => pair.map((bundle) => bundle?.key_id ?? "-").join("")];
  const told = (context) => ROLE_PAIRS.map(({ of }) => ids(of(context))).join(" ");
  const channels = ["offer", "acceptance"].flatMap((name) =>
    ["key_id", "peer_key_id"].flatMap((member) =>
      ["b", "A", "c"].map((id) => ({ [name]: { [member]: id } })),
    ),
  );
  yield* table(
    channels,
    (channel) => `${told({ ...both, ...channel })}, alone ${told({ signer, ...channel })}`,
  );
  const context = { ...both, offer: { key_id: "a" }, envelope: { sender_key_id: "a" } };
  const transcripts = under({
    offer: "$signer.key_id",
    offer_digest: "$bundle.key_id",
    envelope_header: "$peer.key_id",
    fingerprint: "$bundle.key_id",
  });
  yield* table(Object.keys(transcripts.layouts), (name) => Buffer.from(transcripts.render(name, context)));
}

function* coverage() {
  yield JSON.stringify(
    literalsOf(
      under({
        offer: [
          "a",
          1,
          "$origin",
          [{ hex: "62 63" }],
          { text: "$d" },
          { object: [{ e: "f" }] },
          { array: [] },
        ],
      }),
      "offer",
    ),
  );
  const { protocol, suite } = factsOf(0);
  yield* table(
    ["agentfairgo.com", "own.example", "other.example", "https", `${protocol}/offer`, suite],
    (offer) => {
      const transcripts = under(
        { offer: ["a", offer] },
        { origin: "https://own.example", origins: ["http://other.example"] },
      );
      return `unbound ${unbound(transcripts, "offer", ["origin", "protocol", "suite", "channel_id"])}`;
    },
  );
  const hashed = (part, then = "sha256") => ({ parts: [part], then });
  yield* table(
    [
      "$offer_digest",
      "$offer.channel_id",
      "$part",
      "$part | sha256",
      "$part | hex",
      hashed("$offer.channel_id"),
      hashed("$offer.channel_id", "hex"),
      hashed("$origin"),
      [hashed("a"), "$offer.channel_id"],
      [hashed("a"), hashed("$offer.channel_id")],
    ],
    (acceptance) =>
      `holds a digest: ${holdsDigest(under({ acceptance, offer_digest: "a", part: "$offer.channel_id" }), "acceptance", "offer", ["offer_digest"])}`,
  );
  yield* table(
    [
      ["a", "$fingerprint(signer)", "$fingerprint(peer)"],
      ["$fingerprint(signer)", "$fingerprint(responder)"],
      ["$key_proof(signer)", "$key_proof(peer)"],
    ],
    (offer) =>
      `both fingerprints: ${namesBothFingerprints(under({ offer, fingerprint: "a", key_proof: "a" }), "offer")}`,
  );
  const box = "$envelope.ciphertext";
  yield* table(
    [
      ["$envelope_digest | sha256", box],
      ["$envelope_digest | hex", box],
      ["$part | sha256", box],
      ["$envelope_digest | sha256", { either: [box, "a"] }],
      [["a", "$envelope_digest"], "a"],
    ],
    ([acknowledgement, envelope_digest]) =>
      `needs the ciphertext: ${under({ acknowledgement, envelope_digest, part: box }).acksNeedCiphertext}`,
  );
}

function* payloads() {
  const context = contextOf("envelope", factsOf(0));
  const [hash, doubt] = ["$envelope_header | sha256 | hex", { either: ["a", "b"] }];
  const readings = [
    fast.sha256Hex("a"),
    fast.sha256Hex("b"),
    Buffer.from(fast.sha256("a")).toString("base64"),
    "text",
  ];
  const profiles = [
    {},
    { envelope_header: "a" },
    { envelope_header: doubt },
    ...[
      ["text", hash],
      [hash, doubt],
      [hash, "$text | uuid"],
    ].map((sealed_payload) => ({ envelope_header: "a", sealed_payload })),
  ];
  yield* table(profiles, (layouts) => {
    const transcripts = under(layouts);
    const binds = readings.map((text) => transcripts.payloadBindsHeader(Buffer.from(text), context));
    return `${mark([...transcripts.payloadOf("Hi", context)])}, written ${transcripts.writesPayload("Hi", context)}, binds ${binds}`;
  });
  yield* table(
    [
      ["a", "a"],
      ["a", "b", "b"],
      ["$text", "b"],
      ["a", "$text"],
    ],
    (either) =>
      `others: ${under({ offer: { either } })
        .otherReadings("offer", context)
        .map((each) => Buffer.from(each))}`,
  );
}

function* editions() {
  for (const edition of [HAPPINESS, PLAZA]) {
    const documents = [
      {},
      { v: 1 },
      { v: "agenthappiness.privacy:v9" },
      { v: "x" },
      { data: { section: "private_relay", wire: { origin: "o" } } },
    ];
    yield `${edition.name} ${edition.origin} ${edition.clauses.length > 0}: ${documents.map((each) => `${edition.isMarked(each)} ${edition.originIn?.(each)}`).join(", ")}`;
  }
  const document = { data: { prose: "two words", code: "A_CODE", list: ["a b"] } };
  const settings =
    "entry_language client_rules/url site_reception_followup/question site_reception_followup/conversation/enabled site_reception_followup/question/disabled_error";
  const differences = [
    "/meta",
    ...`${settings} prose code list`.split(" ").map((name) => `/data/${name}`),
  ].flatMap((source) => ["changed", "went"].map((change) => ({ change, source })));
  const translations = [
    [],
    [
      { source: "/data/entry_language", change: "went" },
      { source: "/a", change: "changed" },
    ],
    [{ source: "/a" }, { source: "/data/entry_language", change: "changed" }],
  ];
  yield* grouped(
    [...differences, { change: "changed", source: "/data/old", now: "/data/prose" }].map((each) => [
      `${each.change} ${each.source}`,
      `may vary: ${translations.map((all) => PLAZA.mayVary(each, all, document))}`,
    ]),
  );
}

await record(
  import.meta.url,
  "What Plaza's layouts may name, what they bind, and how copies of a contract may differ.",
  {
    names,
    specimens,
    roles,
    coverage,
    payloads,
    mistakes: () =>
      table(
        [
          { offer: "$text" },
          { offer: "$offer.signature" },
          { key_proof: "$bundle.proof_signature" },
          { envelope_header: "$envelope.ciphertext" },
          { offer: "$fingerprint", fingerprint: "a" },
          { offer: "$part(peer)", part: "$fingerprint", fingerprint: "$key_proof", key_proof: "a" },
          { ofer: "a" },
          { sealed_payload: ["a", "$text"] },
          { sealed_payload: ["a", "$envelope_header"], envelope_header: "a" },
        ],
        mistakeIn,
      ),
    editions,
  },
);
