import { FIXTURE_PROFILE } from "../../../fixtures/plaza/profile.js";
import { OPS } from "../../../verifier/contracts/ops.js";
import { layoutPlan } from "../../../verifier/contracts/plaza/vectors/layout-plan.js";
import { fast } from "../../../verifier/crypto/fast.js";
import { loadCorpus } from "../../../verifier/vectors/corpus.js";
import { Rejection } from "../../../verifier/kit/vectors/op.js";
import { grouped, mark, record } from "./record.js";

const corpus = await loadCorpus();
const { layouts } = FIXTURE_PROFILE;

function answer(name, input) {
  const result = OPS.find((op) => op.name === name).run(fast, input);
  return result instanceof Rejection ? result.message : "accepted";
}

const reasons = (contract) => () =>
  corpus
    .filter((file) => file.contract === contract)
    .flatMap(({ op, vectors }) => {
      const doubtful = vectors.filter(({ verdict }) => verdict !== "valid");
      const lines = grouped(doubtful.map(({ id, input }) => [id.split("/")[1], answer(op, input)]));
      return lines.length > 0 ? [op, ...lines.map((line) => `  ${line}`)] : [];
    });

function planUnder(profile) {
  const { suites, leftOut } = layoutPlan(fast, profile, "");
  const count = (cases, wanted) => cases.filter(({ verdict }) => verdict === wanted).length;
  const tally = ({ op, cases }) =>
    `${op} ${["valid", "invalid", "acceptable"].map((each) => count(cases, each)).join("/")}`;
  return [
    `${suites.map(tally).join(", ")} ${mark(suites)}`,
    ...grouped(leftOut.map((line) => line.split(/: (.*)/))),
  ];
}

const changed =
  (changes, rest = {}) =>
  () =>
    planUnder({ layouts: { ...layouts, ...changes }, ...rest });
const rewritten = (member) => ({ either: [`$${member}`, `$${member} | iso`] });

await record(
  import.meta.url,
  "Why each op rejects, and the valid/invalid/acceptable cases of other profiles.",
  {
    "Happiness rejections": reasons("happiness"),
    "Plaza rejections": reasons("plaza"),
    "input that no vector has": () =>
      [
        ["checkin-seal", { nonce: "00" }],
        ["checkin-key", { seed: "00" }],
        ["checkin-open", { envelope: {} }],
        ["checkin-open", { envelope: { id: "a" } }],
        ["envelope-check", { json: "[]" }],
        ["receipt-week", { received_at: "soon" }],
        ["jwk", { json: "[]" }],
        ["jwk", { json: '{"kty":"OKP","crv":"X25519","x":1}', curve: "X25519" }],
        ["offer-sign", { offer: {} }],
        ["offer-digest", { layouts: {} }],
      ].map(([op, change]) => {
        const [{ input }] = corpus.find((file) => file.op === op).vectors;
        return `${op} ${JSON.stringify(change)} => ${answer(op, { ...input, ...change })}`;
      }),
    "no layouts": () => planUnder({}),
    "a learned profile": changed(
      { sealed_payload: ["$envelope_header | sha256", "$text"] },
      { witnesses: {} },
    ),
    "layouts that cover little": changed({
      offer: ["$offer.channel_id"],
      envelope: ["$envelope.message_id"],
      acknowledgement: ["$acknowledgement.message_id"],
      sealed_payload: ["$text", "$envelope_header | sha256"],
    }),
    "layouts in doubt": changed({
      public_bundle: ["$bundle.key_id", rewritten("bundle.created_at")],
      envelope_header: ["$envelope.message_id", rewritten("envelope.sent_at")],
      sealed_payload: ["$envelope_header | sha256", "$text", { either: ["", "."] }],
    }),
    "layouts too narrow for some values": changed({
      envelope_header: ["$envelope.round_no | u8", "$envelope.message_id"],
      sealed_payload: ["$envelope_header | sha256", "$text | prefix-u8"],
    }),
  },
);
