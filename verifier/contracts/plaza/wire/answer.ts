import type { Handling } from "../../../core/rule.js";
import type { Content } from "../../../core/reading/content.js";
import { holdsText, membersOf, type Member } from "../../../core/reading/members.js";
import { CODE_FORM, isBareCode, layersOf, signalsError } from "./error-signs.js";

/** What a request did to the relay. `maybe`: no reply says, so it may have landed, even later. */
export type Effect = "done" | "maybe" | "none";

export interface Answer {
  readonly effect: Effect;
  readonly handling: Handling;
  /** The error's code. */
  readonly code: string | undefined;
}

export const CODES = {
  legacyFields: "PRIVATE_NATIVE_LOCAL_LEDGER",
  keyChanged: "PRIVATE_CHANNEL_KEY_CHANGED",
  plaintextLocked: "PRIVATE_MODE_ENFORCED",
  roundFinished: "PRIVATE_NEW_ROUND_NEEDED",
  relayUnavailable: "PRIVATE_RELAY_UNAVAILABLE",
  ownExpiry: "COMMISSION_EXPIRED",
  peerExpiry: "PEER_COMMISSION_EXPIRED",
  questionUnavailable: "RECEPTION_OPENAI_UNAVAILABLE",
  scenarioUnavailable: "RECEPTION_SCENARIO_UNAVAILABLE",
} as const;

const NAMED_CODES: ReadonlySet<unknown> = new Set(Object.values(CODES));
const CODE_NAME = /code$|^(error|err|errors|reason|type|kind|name|title|status|\d+)$/i;
/** These say nothing of the request's content. */
const UNRELATED_CODE = /COMMISSION_EXPIRED|UNAVAILABLE|RATE_LIMIT|UNAUTHENTICATED/;
const UNRELATED_STATUS: ReadonlySet<number> = new Set([401, 402, 407, 408, 425, 429]);

function codeIn(root: Member): string | undefined {
  const texts = membersOf(root).filter(holdsText);
  const candidates = texts.filter(({ name }) => CODE_NAME.test(name));
  const code =
    candidates.find(({ value }) => NAMED_CODES.has(value)) ??
    candidates.find(({ value }) => CODE_FORM.test(value)) ??
    texts.find(({ value }) => NAMED_CODES.has(value));
  return code?.value;
}

/** `status` is 0 when there was no reply. */
export function answerOf(status: number, { root }: Content): Answer {
  const isSuccessStatus = status >= 200 && status < 300;
  const layers = isSuccessStatus ? layersOf(root?.value) : [];
  const holdsError = layers.some((layer) => signalsError(layer) || NAMED_CODES.has(layer["code"]));
  if (isSuccessStatus && root && !holdsError && !isBareCode(layers))
    return { effect: "done", handling: "accepted", code: undefined };
  const code = root && codeIn(root);
  const isRefusal = isSuccessStatus
    ? holdsError || NAMED_CODES.has(code)
    : status >= 400 && status < 500 && status !== 408 && status !== 499;
  if (!isRefusal || /INTERNAL|TIMEOUT/.test(code ?? ""))
    return { effect: "maybe", handling: "unclear", code };
  const isUnrelated = UNRELATED_STATUS.has(status) || UNRELATED_CODE.test(code ?? "");
  return { effect: "none", handling: isUnrelated ? "unclear" : "refused", code };
}
