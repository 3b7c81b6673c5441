// What a reply makes of its request. A 200 may hold an error, and the contract gives errors no shape.
import { holdsText, isObject, membersOf, type JsonObject, type Member } from "../../../base/members.js";
import { isRefusalStatus } from "../../../base/statuses.js";
import type { Effect, Handling } from "../../../contract.js";
import type { Content } from "../../common/reading/content.js";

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
const CODE_FORM = /^[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$/;
/** Under a status that says nothing, only this tells that the credential was the trouble. */
const ONE_WORD_CODE = /^UNAUTH[A-Z]+$/;
const CODE_NAME = /code$|^(error|err|errors|reason|type|kind|name|title|status|\d+)$/i;
const SURE_CODE_NAME = /code$|^(error|reason)$/i;
/** These say nothing of the request's content. */
const UNRELATED_CODE = /COMMISSION_EXPIRED|UNAVAILABLE|RATE_LIMIT|UNAUTHENTICATED/;
const UNRELATED_STATUS: ReadonlySet<number> = new Set([401, 402, 407, 408, 425, 429]);

const BLAMES_FORM =
  /invalid|malformed|bad.?request|schema|validation|signature|proof|lifetime|unknown.?op|local_ledger/i;
const BLAMES_STATE =
  /closed|expired|revoked|round|enforced|changed|conflict|exists|found|active|accepted|state|block|friend|paused|stopped|budget|owned|pins/i;
export const FORM_STATUS: ReadonlySet<number> = new Set([400, 413, 422]);

const NO_CONTENT = 204;
const WRAPPERS = ["data", "result", "response", "body", "payload", "output"];
const ERROR_NAME = /^(errors?|err|is_?error|err(or)?_?code)$/i;
const STATUS_NAME = /^((http_?)?status(_?code)?|code|type|kind|outcome|result)$/i;
const FAILURE = /^(error|fail(ed|ure)?|rejected|refused|denied|[45]\d\d)$/i;
const SUCCESS = /(^|_)(ok|success)$|^(0|2\d\d|none)$/i;
const MAY_DENY = /^(accepted|allowed|applied|valid)$/i;
/** What a gateway says in the place of a service that is down. */
const OUT_OF_SERVICE = /maintenance|(service|temporarily) unavailable|back (soon|shortly)/i;
const REMARK_NAME = /code$|^(message|msg|details?|reason|title|type|status|hint|(request|trace)_?id)$/i;

/** How the success of an operation may differ from the others'. */
interface Success {
  /** Flags that say whether it was done. */
  readonly deeds?: readonly string[];
  readonly mayBeEmpty?: true;
  /** Beside this member, a code tells what is reported, and is no error. */
  readonly report?: string;
}

const SUCCESSES = new Map<unknown, Success>([
  ["private_send", { deeds: ["sent", "accepted", "committed", "stored"] }],
  ["private_key_revoke", { deeds: ["revoked"], mayBeEmpty: true }],
  ["status", { report: "commission_expired" }],
]);

/** Such a page is a gateway's or a firewall's, which kept the request from the relay. */
export function isMarkup(text = ""): boolean {
  return /^\s*</.test(text);
}

/** The reply, and whatever it merely wraps. */
function layersOf(value: unknown): JsonObject[] {
  if (!isObject(value)) return [];
  const layers = [value];
  for (const name of WRAPPERS) if (Object.hasOwn(value, name)) layers.push(...layersOf(value[name]));
  return layers;
}

/** Some log stores keep booleans as text. */
function isFalse(value: unknown): boolean {
  return value === false || value === "false";
}

function isSet(signal: unknown): boolean {
  // Some services give every reply an error, whose code is then 0.
  if (isObject(signal) && signal["code"] === 0) return Object.values(signal).some(isSet);
  if (typeof signal === "object" && signal !== null) return Object.keys(signal).length > 0;
  return Boolean(signal) && !isFalse(signal) && !SUCCESS.test(String(signal));
}

function signalsError(layer: JsonObject): boolean {
  return Object.keys(layer).some((name) => {
    const value = layer[name];
    return (
      (ERROR_NAME.test(name) && isSet(value)) ||
      (isFalse(value) && /^(ok|success)$/i.test(name)) ||
      (typeof value !== "object" && STATUS_NAME.test(name) && FAILURE.test(String(value)))
    );
  });
}

/** An unfamiliar code or a denial with no result beside it may name a refusal or a success. */
function isBareCode(layers: readonly JsonObject[]): boolean {
  const said: unknown[] = [];
  let mayDeny = false;
  for (const layer of layers) {
    for (const name of Object.keys(layer)) {
      const value = layer[name];
      // A sanitiser may take out an error's only member.
      const isEmptiedError = isObject(value) && ERROR_NAME.test(name);
      mayDeny ||= isEmptiedError || (isFalse(value) && MAY_DENY.test(name));
      if (isEmptiedError || value === null || isFalse(value) || layers.includes(value as JsonObject))
        continue;
      if (!REMARK_NAME.test(name)) return false;
      said.push(value);
    }
  }
  const isCode = (value: unknown): boolean =>
    (typeof value === "number" || (typeof value === "string" && CODE_FORM.test(value))) && isSet(value);
  return (
    mayDeny ||
    said.some((value) => isCode(value) || (typeof value === "string" && OUT_OF_SERVICE.test(value)))
  );
}

/** Such a reply may be a refusal. With a sequence it is a receipt, and says only that a retry changed nothing. */
function deniesDeed(deeds: readonly string[], layers: readonly JsonObject[], text: string): boolean {
  return (
    layers.some((layer) => deeds.some((name) => isFalse(layer[name]))) && !/seq(uence)?":\s*"?\d/.test(text)
  );
}

function codeIn(root: Member): string | undefined {
  const all = membersOf(root).filter(holdsText);
  // Any error may quote the contract's guidance on expiry, which has codes of its own.
  const unquoted = all.filter(({ parent }) => !/^(own|peer)_expired$/.test(parent?.name ?? ""));
  const texts = unquoted.some(({ name }) => /code$/i.test(name)) ? unquoted : all;
  const candidates = texts.filter(({ name }) => CODE_NAME.test(name));
  const code =
    candidates.find(({ value }) => NAMED_CODES.has(value)) ??
    candidates.find(({ value }) => CODE_FORM.test(value)) ??
    texts.find(({ value }) => NAMED_CODES.has(value)) ??
    candidates.find(({ value }) => ONE_WORD_CODE.test(value));
  if (code) return code.value;
  // Lower case gives the same reason, though it is not the code that the contract names.
  const raised = candidates
    .filter(({ name }) => SURE_CODE_NAME.test(name))
    .map(({ value }) => value.toUpperCase());
  return raised.find((each) => CODE_FORM.test(each) && !NAMED_CODES.has(each));
}

/** `status` is 0 when there was no reply. */
export function answerOf(operation: unknown, status: number, { root, text }: Content): Answer {
  const isSuccessStatus = status >= 200 && status < 300;
  const layers = isSuccessStatus ? layersOf(root?.value) : [];
  const { deeds = [], mayBeEmpty, report } = SUCCESSES.get(operation) ?? {};
  const isReport = !!report && layers.some((layer) => report in layer);
  const holdsError = layers.some(
    (layer) => signalsError(layer) || (!isReport && NAMED_CODES.has(layer["code"])),
  );
  const hasResult = root ?? (status === NO_CONTENT && mayBeEmpty);
  if (isSuccessStatus && hasResult && !holdsError && !isBareCode(layers) && !deniesDeed(deeds, layers, text))
    return { effect: "done", handling: "accepted", code: undefined };
  const code = root && codeIn(root);
  const isRefusal = isSuccessStatus ? holdsError || NAMED_CODES.has(code) : isRefusalStatus(status);
  if (!isRefusal || /INTERNAL|TIMEOUT/.test(code ?? ""))
    return { effect: "maybe", handling: "unclear", code };
  const isUnrelated = isMarkup(text) || UNRELATED_STATUS.has(status) || UNRELATED_CODE.test(code ?? "");
  return { effect: "none", handling: isUnrelated ? "unclear" : "refused", code };
}

/** A lawful request may meet a closed channel. Such a refusal neither bears out a flaw of form nor proves a guard. */
export function handlingOfForm({ handling, code }: Answer, status: number, { text }: Content): Handling {
  if (handling !== "refused") return handling;
  const reason = code ?? text;
  return !BLAMES_STATE.test(reason) && (FORM_STATUS.has(status) || BLAMES_FORM.test(reason))
    ? "refused"
    : "unclear";
}
