import type { Primitives } from "../../../crypto/primitives.js";
import type { Plan } from "../../common/vectors/drafts.js";
import { CANONICAL_SUITES } from "./canonical-cases.js";
import { CHECKIN_SUITES } from "./checkin-cases.js";
import { cipherSuites } from "./cipher-cases.js";
import { ENVELOPE_SUITES } from "./envelope-cases.js";
import { FEEDBACK_SUITES } from "./feedback-cases.js";
import { signatureSuites } from "./signature-cases.js";
import { TIME_SUITES } from "./time-cases.js";

export function happinessPlan(crypto: Primitives): Plan {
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
