import { isObject, type JsonObject } from "../../../base/members.js";
import { DAY_MS, isUsualTime, MINUTE_MS, parseTime } from "../../../base/time.js";
import {
  breach,
  KEY_MISSING,
  ourReading,
  PASS,
  type BreachDetails,
  type Outcome,
  type Rule,
} from "../../../contract.js";
import { explainUnparsed } from "../../../crypto/byte-mistakes.js";
import { tryCanonicalJson } from "../../../crypto/canonical-json.js";
import { explainJsonMistake } from "../../../crypto/json-mistakes.js";
import { schemaFlaws, worstFlaw } from "../../common/reading/schema-flaw.js";
import type { Topic } from "../../common/topic.js";
import { isUlid, ulidTime } from "../constructions/ulid.js";
import type { Plaintext, Unsealed } from "../decoding/unseal.js";
import { diagnoseTimeSpelling } from "../diagnosis/time.js";
import { validate as isCheckin } from "../schemas/checkin.schema.js";
import { eachCheckin } from "../scopes.js";
import { format } from "../sources.js";

export const OLDEST_OBSERVATION_MS = 7 * DAY_MS;
export const FURTHEST_AHEAD_MS = 5 * MINUTE_MS;
const ABSURD_ID_MS = 365 * DAY_MS;
const LONE_SURROGATE = /\p{Surrogate}/u;

const FORM_IMPLIED = ourReading(
  "The contract's example implies this, and its list of checks does not state it.",
);
const CLOCKS_DIFFER = ourReading(
  "Only the id's time shows this, and the server's time does not bear it out.",
);

/** The tag proves a plaintext, so no recorder can have put a flaw into it. */
function revealed(details: BreachDetails): Outcome {
  return breach({ ...details, isSurplus: true });
}

/** A client rule on what a key reveals. An envelope that does not open is another clause's finding. */
export function onPlaintext(
  check: (fields: JsonObject, checkin: Unsealed) => Outcome | undefined,
  applies: (checkin: Unsealed) => boolean = () => true,
): Rule {
  return eachCheckin.when(
    "client",
    (checkin) => applies(checkin) && (!checkin.hasKey || isObject(checkin.plaintext?.value)),
    (checkin) => (checkin.plaintext ? check(checkin.plaintext.value as JsonObject, checkin) : KEY_MISSING),
  );
}

function judgeFields(fields: JsonObject, { id, pointer }: Unsealed): Outcome {
  const flaw = worstFlaw(
    schemaFlaws(isCheckin, { name: "", value: fields }, { noun: "a check-in", isPrivate: true }),
  );
  if (flaw)
    return revealed({
      ...flaw,
      message: `The client encrypted ${flaw.what}.`,
      pointer,
      given: [flaw.inferred && FORM_IMPLIED],
    });
  if (fields["id"] !== id)
    return revealed({
      message: "A check-in's own id is not its envelope's.",
      pointer,
      given: [FORM_IMPLIED],
    });
  const isMalformed = LONE_SURROGATE.test(String(fields["self_assessment"]));
  return isMalformed
    ? revealed({
        message: "A `self_assessment` holds a lone surrogate, which is no Unicode scalar value.",
        pointer,
        given: [FORM_IMPLIED],
      })
    : PASS;
}

function judgeObservedAt(
  { observed_at: text }: JsonObject,
  { id, received, pointer }: Unsealed,
): Outcome | undefined {
  if (typeof text !== "string") return undefined;
  const time = parseTime(text);
  if (time === undefined || !isUsualTime(text)) {
    const observed = time === undefined ? "text that is no RFC 3339 instant" : "another RFC 3339 spelling";
    return revealed({
      message: "A check-in's `observed_at` is not canonical UTC.",
      expected: "YYYY-MM-DDTHH:mm:ss.sssZ",
      observed,
      pointer,
      diagnose: () => diagnoseTimeSpelling(text),
    });
  }
  // The id's time stands for the moment of encryption. One in seconds, or of random bits, is another clause's finding.
  const made = ulidTime(id);
  const isFarFromId = (instant: number): boolean => Math.abs(instant - made) > ABSURD_ID_MS;
  if (!isUlid(id) || (isFarFromId(time) && isFarFromId(received.latest))) return undefined;
  const isTooOld = made - time > OLDEST_OBSERVATION_MS;
  if (!isTooOld && time - made <= FURTHEST_AHEAD_MS) return PASS;
  // An id may be minutes off, so the server's time must agree.
  const isBorneOut = isTooOld
    ? received.latest - time > OLDEST_OBSERVATION_MS
    : time - (received.earliest > -Infinity ? received.earliest : made) > FURTHEST_AHEAD_MS;
  return revealed({
    message: `A check-in's \`observed_at\` was more than ${isTooOld ? "seven days old" : "five minutes ahead"}.`,
    pointer,
    given: [!isBorneOut && CLOCKS_DIFFER],
  });
}

function judgeCanonical({ bytes, text, value }: Plaintext, pointer: string): Outcome {
  if (text === undefined || !isObject(value))
    return revealed({
      message: "A check-in's plaintext is not a JSON object in UTF-8.",
      pointer,
      diagnose: () => explainUnparsed(bytes),
    });
  if (tryCanonicalJson(value) === text) return PASS;
  return revealed({
    message: "A check-in's plaintext is not in canonical form.",
    pointer,
    diagnose: () => explainJsonMistake(value, text),
  });
}

export const checkin: Topic = {
  name: "checkin",
  clauses: [
    {
      id: "happiness.checkin.fields",
      summary:
        "A check-in has its marker, a ULID, and `blocked`, `rework_count`, `runway_pressure` and any assessment within their bounds.",
      sources: [format(2), format(4), format(6), format(7), format(8)],
      needs: ["keys"],
      severity: "medium",
      remedy: "Validate the check-in before encrypting it, and refuse a value that is out of bounds.",
      rules: [onPlaintext(judgeFields)],
    },
    {
      id: "happiness.checkin.observed-at",
      summary:
        "`observed_at` is UTC with milliseconds, at most seven days old and five minutes ahead when encrypted.",
      sources: [format(3), format(5)],
      needs: ["keys"],
      severity: "low",
      remedy:
        "Write `observed_at` as `toISOString()` does, from a correct clock, and drop check-ins older than a week.",
      rules: [onPlaintext(judgeObservedAt)],
    },
    {
      id: "happiness.checkin.canonical",
      summary: "The plaintext is v0-canonical JSON in UTF-8.",
      sources: [format(12)],
      needs: ["keys"],
      severity: "low",
      remedy: "Sort the keys and leave out white space before encrypting.",
      rules: [
        eachCheckin.when(
          "client",
          ({ hasKey, plaintext }) => !hasKey || !!plaintext,
          ({ plaintext, pointer }) => (plaintext ? judgeCanonical(plaintext, pointer) : KEY_MISSING),
        ),
      ],
    },
  ],
};
