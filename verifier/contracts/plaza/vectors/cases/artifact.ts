import {
  anyAnswer,
  invalid,
  jsonOf,
  jsonSpelling,
  missingMemberCases,
  oneAnswer,
  suite,
  valid,
  withSpareBit,
  type Draft,
  type Suite,
} from "../../../common/vectors/drafts.js";
import type { Values } from "../../../common/vectors/op.js";
import type { Bundle, Envelope } from "../../constructions/artifacts.js";
import type { Conversation } from "./conversation.js";

/** What bundles and envelopes have in common. */
function formCases(base: Bundle | Envelope, signatureName: string, signature: string): Draft[] {
  const changed = (changes: object): Values => jsonOf(base, changes);
  return [
    valid("ordinary", "Catches a lawful one refused. Its signature is only of the right form.", changed({})),
    valid(
      "reordered",
      "Catches members expected in one order.",
      jsonOf(Object.fromEntries(Object.entries(base).reverse())),
    ),
    valid("time-offset", "Catches only Z accepted.", changed({ expires_at: "2026-10-15T02:00:00+05:30" })),
    invalid("time-no-zone", "Catches local time accepted.", changed({ expires_at: "2026-10-15T02:00:00" })),
    invalid("unknown-member", "Catches other members ignored.", changed({ version: 1 })),
    invalid(
      "short-signature",
      "Catches 85 characters accepted.",
      changed({ [signatureName]: signature.slice(1) }),
    ),
    invalid("padded-signature", "Catches padding accepted.", changed({ [signatureName]: `${signature}==` })),
    anyAnswer(
      "signature-spare-bits",
      "Only keys are said to be canonical.",
      changed({ [signatureName]: withSpareBit(signature) }),
    ),
    ...missingMemberCases(base, Object.keys(base)),
  ];
}

function constantCases(base: Bundle | Envelope): Draft[] {
  return [
    invalid(
      "other-protocol",
      "Catches a match on the protocol's prefix.",
      jsonOf(base, { protocol: "agent-plaza-e2ee/10" }),
    ),
    invalid(
      "other-suite",
      "Catches the suite left unchecked.",
      jsonOf(base, { suite: base.suite.replace("v1", "v2") }),
    ),
    invalid("origin-not-uri", "Catches the origin left unchecked.", jsonOf(base, { origin: "not a URI" })),
    anyAnswer(
      "other-origin",
      "The schema takes any URI, and a test deployment may have its own.",
      jsonOf(base, { origin: "https://relay.example" }),
    ),
  ];
}

function bundleSuites(base: Bundle): Suite[] {
  const bundle = (changes: object): Values => jsonOf(base, changes);
  const keyCases = (["signing", "encryption"] as const).map((use) => {
    const jwk = base[`${use}_public_key`];
    const changed = (changes: object): Values => bundle({ [`${use}_public_key`]: { ...jwk, ...changes } });
    return {
      spare: invalid(
        `${use}-key-spare-bits`,
        "Catches the schema's pattern taken for the whole rule.",
        changed({ x: withSpareBit(jwk.x) }),
      ),
      secret: invalid(`${use}-key-private`, "Catches a private key published.", changed({ d: jwk.x })),
    };
  });
  return [
    suite("bundle-check", "plaza.schema.publish", [
      ...formCases(base, "proof_signature", base.proof_signature),
      invalid(
        "keys-swapped",
        "Catches either curve accepted in either place.",
        bundle({
          signing_public_key: base.encryption_public_key,
          encryption_public_key: base.signing_public_key,
        }),
      ),
      invalid(
        "id-without-hyphens",
        "Catches a UUID parser that forgives other spellings.",
        bundle({ key_id: base.key_id.replaceAll("-", "") }),
      ),
      invalid(
        "id-final-newline",
        "Catches a $ that matches before a final line feed.",
        bundle({ device_id: `${base.device_id}\n` }),
      ),
      valid(
        "id-version-7",
        "Catches only version 4 accepted.",
        bundle({ key_id: base.key_id.replace(/^(.{14})4/, (_, start: string) => `${start}7`) }),
      ),
      valid(
        "id-upper-case",
        "Catches upper case refused, which a UUID may have on input.",
        bundle({ device_id: base.device_id.toUpperCase() }),
      ),
    ]),
    suite("bundle-check", "plaza.request.constants", constantCases(base)),
    suite(
      "bundle-check",
      "plaza.bundle.public-keys",
      keyCases.map(({ spare }) => spare),
    ),
    suite(
      "bundle-check",
      "plaza.bundle.private-member",
      keyCases.map(({ secret }) => secret),
    ),
    suite("bundle-check", "plaza.bundle.lifetime", [
      valid("30-days", "Catches an exclusive limit.", bundle({ expires_at: "2026-11-10T08:30:00.250Z" })),
      invalid(
        "over-30-days",
        "Catches a calendar month, or a span cut to whole days.",
        bundle({ expires_at: "2026-11-10T08:30:00.251Z" }),
      ),
    ]),
  ];
}

function messageSuites(base: Envelope): Suite[] {
  const envelope = (changes: object): Values => jsonOf(base, changes);
  const round = (spelling: string): Values => jsonSpelling(base, "round_no", spelling);
  const ciphertext = (length: number, ending = ""): Values =>
    envelope({ ciphertext: base.ciphertext.slice(0, 44).padEnd(length, "A") + ending });
  return [
    suite("message-check", "plaza.schema.send", [
      ...formCases(base, "signature", base.signature),
      valid("round-2", "Catches only the first round accepted.", round("2")),
      invalid("round-0", "Catches the draft-04 exclusiveMinimum ignored.", round("0")),
      invalid("round-fraction", "Catches any number taken for an integer.", round("1.5")),
      invalid("round-text", "Catches text coerced to a number.", round('"1"')),
      invalid("round-boolean", "Catches true taken for 1.", round("true")),
      oneAnswer(
        "round-whole-float",
        "Drafts of JSON Schema differ on whether 1.0 is an integer.",
        round("1.0"),
      ),
      anyAnswer(
        "round-past-2-53",
        "The schema has no upper bound, and a double cannot hold it.",
        round("9007199254740993"),
      ),
      valid("ciphertext-64", "Catches an exclusive least length, or one in bytes.", ciphertext(64)),
      invalid("ciphertext-63", "Catches a ciphertext too short to be a sealed box.", ciphertext(63)),
      valid("ciphertext-16384", "Catches an exclusive limit.", ciphertext(16384)),
      invalid(
        "ciphertext-16386",
        "The next length that encodes bytes. Catches a limit on the decoded size.",
        ciphertext(16386),
      ),
      invalid("ciphertext-padded", "Catches padding accepted.", ciphertext(66, "==")),
      invalid("ciphertext-standard-base64", "Catches + and / accepted.", ciphertext(66, "+/")),
      anyAnswer("ciphertext-65", "The pattern admits it, though it encodes no bytes.", ciphertext(65)),
    ]),
    suite("message-check", "plaza.request.constants", constantCases(base)),
    suite("message-check", "plaza.envelope.plaintext-member", [
      invalid("plaintext-member", "Catches text sent beside its ciphertext.", envelope({ text: "hello" })),
    ]),
    suite("message-check", "plaza.envelope.lifetime", [
      valid("24-hours", "Catches an exclusive limit.", envelope({ expires_at: "2026-10-15T09:30:00.250Z" })),
      invalid(
        "over-24-hours",
        "Catches a span cut to whole seconds or hours.",
        envelope({ expires_at: "2026-10-15T09:30:00.251Z" }),
      ),
    ]),
  ];
}

export function artifactSuites({ envelope: { context } }: Conversation): Suite[] {
  return [...bundleSuites(context.signer), ...messageSuites(context.envelope as Envelope)];
}
