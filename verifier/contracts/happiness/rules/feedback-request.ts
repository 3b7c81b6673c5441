import { holdsText, isObject, membersOf, pointerTo, type Member } from "../../../base/members.js";
import {
  ANSWER_UNCLEAR,
  breach,
  DECRYPTED,
  EXACT_BYTES,
  inputRule,
  ourReading,
  PASS,
  REPLY_BODY_LOST,
  type Flaw,
  type Outcome,
} from "../../../contract.js";
import { tryCanonicalJson } from "../../../crypto/canonical-json.js";
import { fromAnyBase64, fromHex } from "../../../crypto/encodings.js";
import { explainJsonMistake } from "../../../crypto/json-mistakes.js";
import { contentOf, REPLY_BODY, REQUEST_BODY, REQUEST_URL, STATUS } from "../../common/reading/content.js";
import { describe, describeStatus } from "../../common/reading/describe.js";
import { readingsOf } from "../../common/reading/needles.js";
import { schemaFlaws, worstFlaw } from "../../common/reading/schema-flaw.js";
import type { Topic } from "../../common/topic.js";
import { addressOf } from "../constructions/address.js";
import type { FeedbackEvent } from "../events.js";
import { CIPHERTEXT } from "../keyring.js";
import { validate as isFeedback } from "../schemas/feedback-request.schema.js";
import { eachCall, eachService } from "../scopes.js";
import { feedback, format } from "../sources.js";
import type { Service } from "../state/service.js";
import type { Call } from "../wire/call.js";
import { APEX_ORIGIN, APP_NAME, CODES, DISCOVERY_PATH, FEEDBACK_PATH, isLive } from "../wire/routes.js";
import { inspectBody, referenceOnly, requests } from "./shared.js";

const MOST_CONTEXT_BYTES = 2000;
const MOST_REQUEST_BYTES = 16384;
const LINKS_POINT = ourReading("The Link header points to both, which may be all that the contract asks.");
const KEY_SIZED = /(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])|(?<![\w+/-])[\w+/-]{43}(?![\w+/-])/gi;

function overLimit(what: string, bytes: number, most: number, pointer: string): Flaw | undefined {
  return bytes <= most
    ? undefined
    : { what, pointer, expected: `at most ${most} bytes`, observed: `${bytes} bytes` };
}

function isInContext(member: Member): boolean {
  let top = member;
  while (top.parent?.parent) top = top.parent;
  return top.name === "context";
}

export function reportFlaw(root: Member, text: string): Flaw | undefined {
  const context = isObject(root.value) ? root.value["context"] : undefined;
  const malformed = membersOf(root)
    .filter(holdsText)
    .filter(({ value }) => /\p{Surrogate}/u.test(value));
  // Unknown members bind only the reference client, and the apex serves other specifications too.
  const flaws = schemaFlaws(isFeedback, root, { noun: "a report" }, ({ instancePath, params }) =>
    (instancePath || `/${params["missingProperty"]}`) === "/spec" ? { accepting: "lawful" } : undefined,
  );
  return worstFlaw([
    ...flaws.filter(({ inferred }) => !inferred),
    ...malformed.map((member): Flaw => ({
      what: "a report with a lone surrogate",
      pointer: pointerTo(member),
      // The contract does not say whether its rule for text reaches inside `context`.
      inferred: isInContext(member),
    })),
    overLimit(
      "a report whose `context` is too large",
      Buffer.byteLength(tryCanonicalJson(context) ?? ""),
      MOST_CONTEXT_BYTES,
      `${REQUEST_BODY}/context`,
    ),
    overLimit("a report that is too large", Buffer.byteLength(text), MOST_REQUEST_BYTES, REQUEST_BODY),
  ]);
}

function judgeTenantAnswer({ status, code, reply, succeeded, links, exchange }: Call): Outcome {
  const isRedirect = status >= 300 && status < 400;
  if (status === 400 && code === CODES.originRequired) {
    const text = readingsOf(reply.text).at(-1) ?? "";
    const namesApex = isLive(exchange)
      ? text.includes(APEX_ORIGIN)
      : text.includes(FEEDBACK_PATH) || text.includes(APEX_ORIGIN);
    if (namesApex && text.includes(DISCOVERY_PATH)) return PASS;
    return breach({
      message: "The tenant's refusal of feedback does not name the apex endpoint and discovery.",
      remedy: "Put the apex's feedback URL and /.well-known/agenthappiness.json in the error.",
      pointer: REPLY_BODY,
      // A recorder may drop the header that points to both.
      given: [links?.problem === undefined ? LINKS_POINT : EXACT_BYTES],
    });
  }
  if (status === 400 && reply.state === "lost") return REPLY_BODY_LOST;
  if (!succeeded && !isRedirect && !(links?.marksHandler && [400, 404, 405].includes(status)))
    return ANSWER_UNCLEAR;
  return breach({
    message: "The tenant did not refuse feedback as the contract says.",
    expected: describeStatus(400, CODES.originRequired),
    observed: describeStatus(status, code),
    pointer: STATUS,
    // Without the handler's links, this may be the apex's or a gateway's answer under a rewritten host.
    // A logger may have moved the code, removed it, or encoded it with the rest.
    given: [
      (!links?.marksHandler ||
        (status === 400 && (code === undefined || reply.text.includes(CODES.originRequired)))) &&
        EXACT_BYTES,
    ],
  });
}

function judgeReferenceHabits({ request, requestBytes, exchange, reader }: Call): Outcome | undefined {
  const { root, text } = request;
  if (!root || !isObject(root.value)) return undefined;
  const { value } = root;
  const given = [referenceOnly(reader.profile), requestBytes];
  const unknown = schemaFlaws(isFeedback, root, { noun: "a report" }).find(({ inferred }) => inferred);
  if (value["target_app"] !== APP_NAME) {
    return breach({
      given,
      message: "A report does not name this app as its `target_app`.",
      expected: `"${APP_NAME}"`,
      observed: describe(value["target_app"]),
      pointer: REQUEST_BODY,
      marks: "target_app" in value ? [`${REQUEST_BODY}/target_app`] : [],
    });
  }
  if (unknown)
    return breach({ given, message: `The client sent ${unknown.what}.`, pointer: unknown.pointer });
  if (exchange?.query)
    return breach({ given, message: "A report was posted with a query string.", pointer: REQUEST_URL });
  if (!exchange || tryCanonicalJson(value) === text) return PASS;
  return breach({
    message: "A report's body is not canonical JSON.",
    given,
    pointer: REQUEST_BODY,
    diagnose: () => explainJsonMistake(value, text),
  });
}

function judgeSecrets(
  { text = "", caller }: FeedbackEvent,
  { tools: { crypto }, privateValues }: Service,
): Outcome {
  // The reporter's own seed can be recognised without any key: it has the reporter's address.
  const isOwnSeed = (token: string): boolean => {
    const seed = token.length === 64 ? fromHex(token.toLowerCase()) : fromAnyBase64(token);
    return seed !== undefined && addressOf(crypto, crypto.ed25519PublicKey(seed)) === caller;
  };
  const hasSeed = (part: string): boolean =>
    readingsOf(part).some((reading) => reading.match(KEY_SIZED)?.some(isOwnSeed));
  const holdsSeed = hasSeed(text);
  const leaked = holdsSeed ? "its reporter's own seed" : privateValues().find(text);
  const needsKey = !holdsSeed && leaked !== CIPHERTEXT;
  return leaked === undefined
    ? PASS
    : breach({
        message: `A feedback report holds ${leaked}.`,
        pointer: REQUEST_BODY,
        marks({ body }) {
          const { root } = contentOf(body, REQUEST_BODY);
          const texts = root ? membersOf(root).filter(holdsText) : [];
          return [
            texts.find(({ value }) => (holdsSeed ? hasSeed(value) : privateValues().find(value) === leaked)),
          ];
        },
        given: [needsKey && DECRYPTED],
      });
}

export const feedbackRequest: Topic = {
  name: "feedback-request",
  clauses: [
    {
      id: "happiness.feedback.origin",
      summary:
        "Feedback goes to the apex origin. The tenant answers it with 400 `feedback_origin_required`, and never redirects.",
      sources: [feedback(3), feedback(8)],
      needs: ["exchange"],
      severity: "low",
      remedy: {
        client: "Post reports to https://fullyagentnativeapps.com/api/feedback.",
        server:
          "Answer the tenant's POST /api/feedback with 400 `feedback_origin_required`, without reading or forwarding it.",
      },
      rules: [
        eachCall.on("feedback-create").when(
          "client",
          ({ exchange, succeeded }) => !!exchange && succeeded,
          () => PASS,
        ),
        eachCall.on("tenant-feedback").each("client", requests, () =>
          breach({
            message: "The client posted feedback to the tenant origin.",
            expected: APEX_ORIGIN + FEEDBACK_PATH,
            pointer: REQUEST_URL,
          }),
        ),
        eachCall.on("tenant-feedback").each("server", requests, judgeTenantAnswer),
      ],
    },
    {
      id: "happiness.feedback.request",
      summary:
        "A report has its `spec`, one of six kinds, a subject and a body, all well formed and within their limits.",
      sources: [feedback(4), feedback(5)],
      needs: ["exchange"],
      severity: "low",
      remedy: {
        client: "Check the report's kind, types and lengths before sending, and shorten what is too long.",
        server: "Validate the report's kind, types and lengths, and answer 400 without storing it.",
      },
      rules: inputRule(eachCall.on("feedback-create"), requests, (call) =>
        inspectBody(call, (root) => reportFlaw(root, call.request.text)),
      ),
    },
    {
      id: "happiness.feedback.reference-client",
      summary:
        "The reference client targets this app, adds no members, and posts canonical JSON to the exact path.",
      sources: [feedback(5), feedback(6), feedback(7)],
      needs: ["exchange", "profile"],
      severity: "low",
      remedy:
        "Force `spec` and `target_app`, drop unknown members, and post the canonical bytes to /api/feedback.",
      rules: [eachCall.on("feedback-create").each("client", requests, judgeReferenceHabits)],
    },
    {
      id: "happiness.feedback.no-secrets",
      summary: "Feedback holds no seed, key, ciphertext or check-in text.",
      sources: [feedback(8), format(14)],
      needs: ["history", "keys"],
      keyed: "replaces",
      discloses: true,
      severity: "high",
      remedy:
        "Describe the problem without the private value, withdraw the report, and replace any key that it held.",
      rules: [
        eachService.each(
          "client",
          (service) => service.feedback.filter(({ text }) => text !== undefined),
          judgeSecrets,
        ),
      ],
    },
  ],
};
