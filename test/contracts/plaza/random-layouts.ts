// Draws a deployment's layouts from the whole layout language.
import { randomBelow, randomItem, seededRandom } from "../../../fixtures/random.js";
import { withSteps, type Layouts, type Part } from "../../../verifier/contracts/plaza/layout/part.js";
import { INTEGERS, PREFIXES, TEXT_ENCODINGS } from "../../../verifier/contracts/plaza/layout/steps.js";
import { ROLE_PAIRS, typeOf } from "../../../verifier/contracts/plaza/layout/vocabulary.js";

const ENCODINGS = Object.keys(TEXT_ENCODINGS);
const STYLES = ["joined", "lines", "array", "object", "prefixed", "typed", "cbor"];

export function randomLayouts(seed: string): Layouts {
  const random = seededRandom(seed);
  const pick = <Item>(...items: Item[]) => randomItem(random, items);
  const shuffled = <Item>(items: Item[]) =>
    items
      .map((item) => ({ item, order: randomBelow(random, 1e6) }))
      .sort((a, b) => a.order - b.order)
      .map(({ item }) => item);
  const style = pick(...STYLES);
  const isBinary = ["prefixed", "typed", "cbor"].includes(style);
  const join = pick("\n", "|", "\0", "&", "\x1f");
  const prefix = pick(...Object.keys(PREFIXES), "netstring");
  const integer = style === "cbor" ? "cbor" : pick(...Object.keys(INTEGERS));
  const wide = style === "cbor" ? "cbor" : pick("u64be", "u64le", "varint", "f64be");
  const hash = ["sha256", ...(isBinary ? pick([], [], [pick(...ENCODINGS)]) : [pick(...ENCODINGS)])];
  const spellings: Record<string, string[]> = {
    uuid: isBinary ? pick([], ["uuid"]) : pick([], [], ["uuid", "hex"]),
    time: pick([], [pick("millis", "seconds"), ...(isBinary ? [wide] : [])]),
    base64url: isBinary ? pick([], ["decode"]) : pick([], [], ["decode", pick("hex", "base64")]),
    // One byte cannot hold every round.
    number: isBinary && integer !== "u8" ? pick([], [integer]) : [],
    text: [],
  };
  const field = (name: string) => withSteps(`$${name}`, spellings[typeOf(name.replace(/^\w+\./, ""))]!);
  const fields = (holder: string, members: string) =>
    members.split(" ").map((member) => field(`${holder}.${member}`));
  const hashed = (layout: string) => withSteps(`$${layout}`, hash);
  const nested = (layout: string) =>
    pick(hashed(layout), `$${layout}`, `$${layout} | ${pick("hex", "base64url")}`);
  // A byte cannot hold the length of a ciphertext or a transcript.
  const frame = prefix === "prefix-u8" ? "prefix-u16be" : prefix;

  function transcript(label: string, values: Part[]): Part {
    const parts = [
      pick(`relay/${label}`, `agent-plaza-e2ee/1/${label}`, `Plaza.v1.${label}`),
      ...shuffled(values),
    ];
    const nameOf = (part: Part, index: number) =>
      `${/[\w.]+/.exec(JSON.stringify(part))![0].split(".").at(-1)}_${"abcdefghijklmnopq"[index]}`;
    const isNumber = (part: Part) => /\| (cbor|varint|msgpack|[uf]\d+[bl]e)$/.test(String(part));
    if (style === "joined") return { join, parts };
    if (style === "lines")
      return { join, parts: parts.map((part, index) => [`${nameOf(part, index)}=`, part]) };
    if (style === "array") return { array: parts };
    if (style === "object")
      return {
        sorted: pick(true, false),
        object: parts.map((part, index) => ({ [nameOf(part, index)]: part })),
      };
    if (style === "prefixed") return { each: frame, parts };
    if (style === "typed")
      return parts.map((part) =>
        isNumber(part) ? [{ hex: "02" }, part] : [{ hex: "01" }, withSteps(part, [frame])],
      );
    const item = (part: Part) =>
      isNumber(part)
        ? part
        : withSteps(part, [
            /uuid$|decode$|sha256$/.test(String(part)) ? "prefix-cbor-bytes" : "prefix-cbor-text",
          ]);
    return [{ hex: (0x80 + parts.length).toString(16) }, ...parts.map(item)];
  }

  const jwk = (name: string, crv: string): Part => {
    const x = field(`bundle.${name}.x`);
    return style === "object" ? { object: [{ kty: "OKP" }, { crv }, { x }] } : x;
  };
  const keys = [jwk("signing_public_key", "Ed25519"), jwk("encryption_public_key", "X25519")];
  const bundle = [...fields("bundle", "protocol suite origin visitor_id device_id key_id"), ...keys];
  const pins = () => [
    ...["$origin", "$suite", ...fields("offer", "connection_id channel_id expires_at")],
    ...pick(...ROLE_PAIRS).names.flatMap((role) => [
      ...fields(role, "visitor_id key_id"),
      hashed(`fingerprint(${role})`),
    ]),
  ];
  const header = fields(
    "envelope",
    "protocol suite origin connection_id channel_id round_no message_id sender_id recipient_id sender_key_id recipient_key_id sent_at expires_at",
  );
  const digestOf = (artifact: string) =>
    pick(
      `$${artifact}`,
      transcript(`${artifact}-digest`, [nested(artifact), field(`${artifact}.signature`)]),
    );
  return {
    key_proof: transcript("proof", [...bundle, ...fields("bundle", "created_at expires_at")]),
    fingerprint: transcript("fingerprint", bundle),
    offer: transcript("offer", pins()),
    offer_digest: digestOf("offer"),
    acceptance: transcript("accept", [hashed("offer_digest"), ...pick([], pins())]),
    envelope_header: transcript("header", header),
    envelope: transcript("envelope", [
      ...pick(header, [nested("envelope_header")]),
      field("envelope.ciphertext"),
    ]),
    envelope_digest: digestOf("envelope"),
    acknowledgement: transcript("ack", [
      ...fields("acknowledgement", "connection_id channel_id key_id message_id"),
      hashed("envelope_digest"),
    ]),
    sealed_payload: ["$text", hashed("envelope_header")],
  };
}
