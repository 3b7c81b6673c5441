import { toHex } from "../../../../crypto/encodings.js";
import { invalid, slug, withBitFlipped } from "../../../common/vectors/drafts.js";
import type { Values } from "../../../common/vectors/op.js";
import type { Context } from "../../constructions/artifacts.js";
import { madeUpUuid, sealFor, signatureOf, TEXT } from "./conversation.js";
import { beforeSealing, lawfulCases, withSignature, type Attempt, type Tools } from "./transcript.js";

const TEXTS = [
  [
    "non-ascii",
    "Catches text escaped or normalized, or a length in characters.",
    "caf\u00e9 e\u0301 \u{1f642}",
  ],
  ["escapes", "Catches text put in with another escaping than the layout's.", '"a" <b/> & \\ \n\u001f\u2028'],
] as const;

/** `payloadOf` has a fallback for a payload that its layout cannot write, and no vector may rest on that. */
function written({ transcripts }: Tools, attempt: Attempt, text: (input: Values) => string): Attempt {
  if ("obstacle" in attempt) return attempt;
  const { name, input } = attempt;
  const isSure = transcripts.writesPayload(text(input), input);
  return isSure ? attempt : { name, obstacle: "the payload's layout has no single reading of this input" };
}

export function payloadCases(tools: Tools): Attempt[] {
  const lawful = lawfulCases(tools, "envelope_header", ({ context }) => ({
    ...beforeSealing(context),
    text: TEXT,
  }));
  const [ordinary] = lawful as [Attempt];
  const texts =
    "obstacle" in ordinary
      ? []
      : TEXTS.map(([name, note, text]) => ({ ...ordinary, name, note, input: { ...ordinary.input, text } }));
  return [...lawful, ...texts].map((attempt) => written(tools, attempt, (input) => String(input["text"])));
}

export function openCases(tools: Tools): Attempt[] {
  const { crypto, transcripts } = tools;
  const { context, seed, peerSecret } = tools.scenes[0]!.conversation.envelope;
  const payload = transcripts.payloadOf(TEXT, context);
  if (!transcripts.writesPayload(TEXT, context) || !transcripts.payloadBindsHeader(payload, context))
    return [{ name: "*", obstacle: "the payload's layout does not surely hold the header's hash" }];

  /** Signed again, so that only the box can give it away. */
  const resigned = (changes: Context["envelope"]): Values => {
    const changed = { ...context, envelope: { ...context.envelope, ...changes } };
    const signature = signatureOf(crypto, transcripts, "envelope", { context: changed, seed });
    return { ...withSignature(changed, "envelope", signature), secret_key: toHex(peerSecret) };
  };
  const moved = Object.entries({
    message_id: madeUpUuid("another message"),
    round_no: 2,
    expires_at: "2026-10-14T22:30:00.250Z",
  }).map(([member, value]): Attempt => {
    const [name, input] = [`moved-${slug(member)}`, resigned({ [member]: value })];
    return transcripts.payloadBindsHeader(payload, input)
      ? { name, obstacle: `the header's layout may not cover ${member}` }
      : invalid(name, `Catches a ciphertext accepted under a header with another ${member}.`, input);
  });
  const flipped = withBitFlipped(Buffer.from(context.envelope!.ciphertext!, "base64url"), -1).toString(
    "base64url",
  );
  return [
    ...lawfulCases(tools, "envelope_header", (stage) => ({
      ...stage.context,
      secret_key: toHex(stage.peerSecret),
    })).map((attempt) => written(tools, attempt, () => TEXT)),
    ...moved,
    invalid(
      "no-header-hash",
      "Catches bare text accepted as a payload.",
      resigned({ ciphertext: sealFor(crypto, context.peer!, Buffer.from(TEXT)) }),
    ),
    invalid(
      "sealed-for-sender",
      "Catches a failure to open ignored.",
      resigned({ ciphertext: sealFor(crypto, context.signer, payload) }),
    ),
    invalid(
      "flipped-ciphertext",
      "Catches a good signature taken for a good box.",
      resigned({ ciphertext: flipped }),
    ),
  ];
}
