// Which of the vectors that depend on a layout a profile can support.
import type { Primitives } from "../../../../crypto/primitives.js";
import type { PlazaProfile } from "../../../../settings/profile.schema.js";
import type { Draft, Plan, Suite } from "../../../common/vectors/drafts.js";
import { DIGEST_KINDS, SIGNED_KINDS, type TranscriptName } from "../../constructions/artifacts.js";
import { Transcripts } from "../../constructions/transcripts.js";
import { reach, type Layouts } from "../../layout/part.js";
import type { LayoutName } from "../../layout/vocabulary.js";
import { COVERED, missingLayouts, OP_NAMES } from "../ops.js";
import { artifactSuites } from "./artifact.js";
import { converse } from "./conversation.js";
import { ENCODING_SUITES } from "./encoding.js";
import { LIFETIME_SUITES } from "./lifetime.js";
import { openCases, payloadCases } from "./payload.js";
import { requestSuites } from "./request.js";
import { sodiumSuites } from "./sodium.js";
import { digestCases, scenesOf, signCases, verifyCases, type Attempt, type Tools } from "./transcript.js";

const CLAUSES: Readonly<Record<TranscriptName, string[]>> = {
  key_proof: ["plaza.bundle.proof", "plaza.layout.key-proof"],
  offer: ["plaza.channel.offer-signature", "plaza.layout.offer"],
  acceptance: ["plaza.channel.acceptance-signature", "plaza.layout.acceptance"],
  envelope: ["plaza.envelope.signature", "plaza.layout.envelope"],
  acknowledgement: ["plaza.ack.signature", "plaza.layout.acknowledgement"],
  fingerprint: ["plaza.fingerprint.value"],
  offer_digest: ["plaza.reply.digests", "plaza.layout.acceptance"],
  envelope_header: ["plaza.seal.header-binding"],
  envelope_digest: ["plaza.reply.digests", "plaza.layout.acknowledgement"],
};

type Recipe = [op: string, clauses: string[], uses: LayoutName[], attempts: (tools: Tools) => Attempt[]];

const RECIPES: Recipe[] = [
  ...SIGNED_KINDS.flatMap((kind): Recipe[] => {
    const uses = [kind, ...Object.values(COVERED[kind])];
    return [
      [`${OP_NAMES[kind]}-sign`, CLAUSES[kind], uses, (tools) => signCases(tools, kind)],
      [`${OP_NAMES[kind]}-verify`, CLAUSES[kind], uses, (tools) => verifyCases(tools, kind)],
    ];
  }),
  ...DIGEST_KINDS.map((kind): Recipe => [
    OP_NAMES[kind],
    CLAUSES[kind],
    [kind],
    (tools) => digestCases(tools, kind),
  ]),
  ["message-payload", CLAUSES.envelope_header, ["sealed_payload", "envelope_header"], payloadCases],
  [
    "message-open",
    ["plaza.seal.opens", ...CLAUSES.envelope_header],
    ["sealed_payload", "envelope_header"],
    openCases,
  ],
];

function layoutsUsedBy(layouts: Layouts, names: readonly string[]): Layouts {
  const used = new Set(names.flatMap((name) => reach(layouts, name)).map(({ path }) => String(path[0])));
  return Object.fromEntries([...used].map((name) => [name, layouts[name]!]));
}

/** `profile learn` finds only how a payload spells the header's hash, and puts the text after it as a stand-in. */
function isPayloadStandIn({ sealed_payload: part }: Layouts): boolean {
  return Array.isArray(part) && part.length === 2 && part[1] === "$text";
}

function obstacleTo(op: string, uses: readonly LayoutName[], layouts: Layouts): string | undefined {
  const missing = missingLayouts(op, layouts);
  if (missing.length > 0) return `the profile has no layout for ${missing.join(" or ")}`;
  return uses.includes("sealed_payload") && isPayloadStandIn(layouts)
    ? "a learned sealed_payload is not the whole payload; write that in the profile, as `parts` or `object`"
    : undefined;
}

export function layoutPlan(
  crypto: Primitives,
  profile: PlazaProfile,
  notice: string,
): Omit<Plan, "contract"> {
  const transcripts = new Transcripts(crypto, profile);
  const isLearned = profile.witnesses !== undefined;
  const tools = { crypto, transcripts, isLearned, scenes: scenesOf(crypto, transcripts) };
  const suites: Suite[] = [];
  const leftOut: string[] = [];
  for (const [op, clauses, uses, attempts] of RECIPES) {
    const obstacle = obstacleTo(op, uses, transcripts.layouts);
    if (obstacle) {
      leftOut.push(`${op}: ${obstacle}`);
      continue;
    }
    const cases: Draft[] = [];
    for (const attempt of attempts(tools)) {
      if ("obstacle" in attempt) leftOut.push(`${op}/${attempt.name}: ${attempt.obstacle}`);
      else cases.push(attempt);
    }
    const shared = { layouts: layoutsUsedBy(transcripts.layouts, uses), ...cases[0]?.input };
    suites.push({ op, clauses, cases, notice, shared });
  }
  return { suites, leftOut };
}

export function plazaVectors(crypto: Primitives, profile: PlazaProfile, notice: string): Plan {
  // Made without layouts, so that these vectors are the same for every profile.
  const unsigned = converse(crypto, new Transcripts(crypto, {}), {});
  const { suites, leftOut } = layoutPlan(crypto, profile, notice);
  const common = [
    ENCODING_SUITES,
    artifactSuites(unsigned),
    requestSuites(unsigned),
    LIFETIME_SUITES,
    sodiumSuites(crypto),
  ];
  return { contract: "plaza", suites: [...common.flat(), ...suites], leftOut };
}
