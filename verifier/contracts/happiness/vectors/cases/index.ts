import type { Primitives } from "../../../../crypto/primitives.js";
import type { Plan } from "../../../common/vectors/drafts.js";
import { CANONICAL_SUITES } from "./canonical.js";
import { CHECKIN_SUITES } from "./checkin.js";
import { cipherSuites } from "./cipher.js";
import { ENVELOPE_SUITES } from "./envelope.js";
import { FEEDBACK_SUITES } from "./feedback.js";
import { signatureSuites } from "./signature.js";
import { TIME_SUITES } from "./time.js";

export function happinessVectors(crypto: Primitives): Plan {
  const suites = [
    CANONICAL_SUITES,
    signatureSuites(crypto),
    CHECKIN_SUITES,
    cipherSuites(crypto),
    ENVELOPE_SUITES,
    TIME_SUITES,
    FEEDBACK_SUITES,
  ];
  return { contract: "happiness", suites: suites.flat(), leftOut: [] };
}
