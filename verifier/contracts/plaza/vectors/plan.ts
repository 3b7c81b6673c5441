import type { Primitives } from "../../../crypto/primitives.js";
import type { Plan } from "../../../tools/vectors/drafts.js";
import type { PlazaProfile } from "../../../settings/profile.js";
import { Transcripts } from "../constructions/transcripts.js";
import { artifactSuites } from "./artifact-cases.js";
import { converse } from "./conversation.js";
import { ENCODING_SUITES } from "./encoding-cases.js";
import { layoutPlan } from "./layout-plan.js";
import { LIFETIME_SUITES } from "./lifetime-cases.js";
import { requestSuites } from "./request-cases.js";
import { sodiumSuites } from "./sodium-cases.js";

export function plazaPlan(crypto: Primitives, profile: PlazaProfile, notice: string): Plan {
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
