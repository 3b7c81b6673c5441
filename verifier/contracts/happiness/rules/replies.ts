import { gzipSync } from "node:zlib";
import { occurrences, withoutStrings } from "../../../base/json-text.js";
import { objectOf, pointerTo } from "../../../base/members.js";
import {
  breach,
  EXACT_BYTES,
  HEADERS_STRIPPED,
  lostByRecorder,
  ourReading,
  PASS,
  passedOn,
  REPLY_BODY_LOST,
  RIGHT_ELSEWHERE,
  undeclared,
  type Exchange,
  type Outcome,
} from "../../../contract.js";
import { REPLY_BODY, STATUS } from "../../common/reading/content.js";
import { describeKind, describeStatus } from "../../common/reading/describe.js";
import type { Topic } from "../../common/topic.js";
import { eachCall } from "../scopes.js";
import { claim, feedback, transport } from "../sources.js";
import type { Call } from "../wire/call.js";
import { NOT_FROM_GATEWAY } from "./shared.js";

const ERROR_MEMBERS = [
  ["code", "string"],
  ["message", "string"],
  ["retryable", "boolean"],
] as const;
/** All that a script in a page sees of another origin's reply (Fetch, "CORS-safelisted response-header name"). */
const SAFELISTED = /^(cache-control|content-(language|length|type)|expires|last-modified|pragma)$/;
const MAY_BE_JSON = /^\s*([[{]|$)/;
const CONTENTION = /(^|_)(contention|contended|busy|lease_(held|conflict|unavailable|taken|locked))(_|$)/i;
const PAYMENT_OR_SIGNUP = /wallet|payment|billing|e_?mail|dashboard|sign_?up|human_account/i;
const JUDGEMENT =
  /(^|_)(score|rank|ranking|rating|percentile|leaderboard|diagnosis)s?(_|$)|(Score|Rank|Rating)/;

const ARRIVED_WHOLE = undeclared({
  statement: "The whole reply arrived.",
  otherwise:
    "The connection behind a gateway broke midway, and the gateway ended the reply as if it were whole.",
  remedy: "Repeat the request, or have the service send a Content-Length.",
});

const ERROR_REPLACED = lostByRecorder(
  "A gateway seems to have put its own page in place of the handler's error.",
  "Record or probe behind that gateway, or have it pass errors on unchanged.",
);

/** A reply of the app's handler on an API route. Downloads, pages and the platform's own answers owe nothing. */
function isApiReply(call: Call): boolean {
  const { route, status, exchange } = call;
  if (
    !exchange ||
    !call.links ||
    route === "owner" ||
    exchange.method === "HEAD" ||
    (status >= 300 && status < 400)
  )
    return false;
  if (status >= 400)
    return (
      call.fromHandler && (route !== "other" || exchange.path.startsWith("/api/") || call.error !== undefined)
    );
  // The paths of health and privacy are guesses, and may lead to a page or to the platform.
  if (route === "health" || route === "privacy") {
    return call.reply.root
      ? /third_party_intake|caveat/.test(call.reply.text) || call.fromHandler
      : route === "health" && call.fromHandler;
  }
  return route !== "other";
}

/** JSON that stops before its last bracket, with no length to show that the service sent no more. */
function mayBeBrokenOff(text: string, exchange: Exchange | undefined): boolean {
  if (!text.startsWith("{") || exchange?.reply?.headers.has("content-length")) return false;
  const structure = withoutStrings(text);
  return occurrences(structure, "{") > occurrences(structure, "}");
}

function judgeJson(call: Call): Outcome {
  const { reply, links, exchange } = call;
  if (reply.state !== "invalid") return reply.root ? PASS : REPLY_BODY_LOST;
  // A recorder that spoils a body leaves its type alone, so here the handler itself says that it sent no JSON.
  const type = exchange?.reply?.headers.get("content-type") ?? "";
  const isAdmitted =
    links?.marksHandler &&
    type.startsWith("text/") &&
    !type.includes("json") &&
    !MAY_BE_JSON.test(reply.text);
  return breach({
    message: "A reply of the handler is not JSON.",
    observed: describeKind(reply.text),
    pointer: isAdmitted ? "/response/headers/content-type" : REPLY_BODY,
    given: [
      !isAdmitted && EXACT_BYTES,
      call.mayBeFromGateway && NOT_FROM_GATEWAY,
      mayBeBrokenOff(reply.text, exchange) && ARRIVED_WHOLE,
    ],
  });
}

/** A gateway's problem details (RFC 9457), or what a logger has from its HTTP client: a whole response, or axios's error. */
function isOthersError(body: unknown): boolean {
  const { title, error = body } = objectOf(body);
  const { code } = objectOf(error);
  return (
    title !== undefined ||
    Object.values(objectOf(body)).some((each) => "error" in objectOf(each)) ||
    (typeof code === "string" && code.startsWith("ERR_BAD_"))
  );
}

/** Only a Content-Length that fits the text, as it is or compressed, shows that no logger unwrapped an error. */
function isMeasured({ reply, habits }: Exchange): boolean {
  const length = reply?.headers.get("content-length");
  if (!reply || length === undefined) return false;
  if (!reply.headers.has("content-encoding") || habits.includes("compressed-body")) return true;
  return gzipSync(reply.body.text).length === Number(length);
}

/** Only the handler finds a conflict, so a page without its marks has taken the place of its reply. */
function isCoveredConflict(call: Call): boolean {
  return call.status === 409 && call.mayBeFromGateway;
}

function judgeErrorShape(call: Call): Outcome | undefined {
  if (!call.reply.root) return call.reply.state === "lost" ? REPLY_BODY_LOST : undefined;
  const [name, type] = ERROR_MEMBERS.find((member) => typeof call.error?.[member[0]] !== member[1]) ?? [];
  if (name === undefined) return PASS;
  const mayBeOthers = isOthersError(call.reply.root.value) || (call.exchange && !isMeasured(call.exchange));
  if (!call.error)
    return breach({
      message: "An error reply has no `error` object.",
      pointer: REPLY_BODY,
      given: [mayBeOthers && RIGHT_ELSEWHERE],
    });
  return breach({
    message: `An error reply has no ${type} \`error.${name}\`.`,
    expected: `a ${type}`,
    observed: describeKind(call.error[name]),
    pointer: name in call.error ? `${REPLY_BODY}/error` : REPLY_BODY,
    marks: [`${REPLY_BODY}/error${name in call.error ? `/${name}` : ""}`],
    // Sanitisers take out free text, and `code` for its name in OAuth.
    given: [
      (mayBeOthers || name === "message" || (name === "code" && !(name in call.error))) && RIGHT_ELSEWHERE,
    ],
  });
}

function judgeLinks(call: Call): Outcome {
  const { links, exchange, reply, status } = call;
  // Errors take another path through a server than its successes.
  const about = status >= 400 ? "error" : undefined;
  if (links?.problem === undefined) return about ? passedOn(about) : PASS;
  // Every server sends some other header, if only a Date.
  const names = [...(exchange?.reply?.headers.keys() ?? [])];
  return breach({
    message: `A reply of the handler has ${links.problem}.`,
    expected:
      "links to the discovery document (`service-desc`) and to managed feedback (`feedback`, with its type)",
    pointer: "/response/headers/link",
    about,
    // A recorder may keep one of several Link headers, or cut them. A page without them may be a gateway's.
    given: [
      names.every((name) => SAFELISTED.test(name)) && HEADERS_STRIPPED,
      RIGHT_ELSEWHERE,
      !links.marksHandler && reply.state === "invalid" && EXACT_BYTES,
      call.mayBeFromGateway && NOT_FROM_GATEWAY,
    ],
  });
}

/** A lost compare-and-swap and a rate limit may be called contention too. An unknown route may be the former. */
function isLeaseContention({ code = "", status, route }: Call): boolean {
  const hasOtherCause = status === 429 || (status === 409 && (route === "consent" || route === "other"));
  return CONTENTION.test(code) && (!hasOtherCause || /lease/i.test(code));
}

function judgeContention({ status, code, error }: Call): Outcome {
  if (status === 503 && error?.["retryable"] !== false) return PASS;
  return breach({
    message: "Lease contention was not answered with a retryable 503.",
    expected: "HTTP 503 with `retryable` true",
    observed: `${describeStatus(status, code)}, \`retryable\` ${error?.["retryable"] === true}`,
    pointer: STATUS,
  });
}

function judgePrice(call: Call): Outcome | undefined {
  const asks = call.status === 402 || (call.fromHandler && PAYMENT_OR_SIGNUP.test(call.code ?? ""));
  if (!asks) return call.succeeded || call.code !== undefined ? PASS : undefined;
  const observed = describeStatus(call.status, call.code);
  return breach({
    message: "A refusal seems to ask for payment or a human account.",
    observed,
    pointer: STATUS,
    given: [ourReading("Only the status or the wording of the code suggests what is asked for.")],
  });
}

function judgeScoring(call: Call): Outcome {
  const members = call.page?.frame ?? call.records[0]?.metadata ?? call.members;
  const judgement = members.find(
    ({ name, value, parent }) => parent && value !== false && value !== null && JUDGEMENT.test(name),
  );
  return judgement
    ? breach({
        message: "A reply has a member named like a score, rank or diagnosis.",
        pointer: pointerTo(judgement),
        isSurplus: true,
        given: [ourReading("Only the member's name suggests what it means.")],
      })
    : PASS;
}

export const replies: Topic = {
  name: "replies",
  clauses: [
    {
      id: "happiness.reply.json",
      summary: "The handler answers in JSON, whether it succeeds or fails.",
      sources: [transport(8)],
      needs: ["exchange"],
      severity: "low",
      remedy: "Send every reply, uncaught errors too, through the JSON serialiser.",
      readings: [
        "An HTML page with status 502, 503 or 504 is a gateway's, and the service owes nothing for it.",
      ],
      rules: [eachCall.when("server", isApiReply, judgeJson)],
    },
    {
      id: "happiness.reply.error-shape",
      summary:
        "An error holds `error.code` and `error.message` as strings, and `error.retryable` as a boolean.",
      sources: [transport(8)],
      needs: ["exchange"],
      severity: "low",
      remedy:
        "Build every error with one helper that sets `code`, `message` and a boolean `retryable` under `error`.",
      rules: [
        eachCall.when("server", (call) => call.status >= 400 && isApiReply(call), judgeErrorShape),
        eachCall.on("create", "consent").when("server", isCoveredConflict, () => ERROR_REPLACED),
      ],
    },
    {
      id: "happiness.reply.link",
      summary: "Every reply of the handler, errors too, links the discovery document and managed feedback.",
      sources: [feedback(1), feedback(2), transport(8)],
      needs: ["exchange"],
      severity: "low",
      remedy:
        "Set the Link header, with `service-desc` and `feedback`, in one place that errors pass through too.",
      rules: [eachCall.when("server", isApiReply, judgeLinks)],
    },
    {
      id: "happiness.reply.contention",
      summary: "Contention for the storage lease is a 503 that is marked retryable.",
      sources: [transport(7)],
      needs: ["exchange"],
      severity: "medium",
      remedy: "When the lease is held by another request, answer 503 with `retryable` true.",
      rules: [
        eachCall.when("server", (call) => call.fromHandler && isLeaseContention(call), judgeContention),
      ],
    },
    {
      id: "happiness.product.free",
      summary: "The service asks for no wallet, payment, email address, human account or dashboard step.",
      sources: [claim(3), feedback(3)],
      needs: ["exchange"],
      basis: "inferred",
      severity: "medium",
      remedy: "Remove the payment or account step, and admit any signed caller.",
      rules: [eachCall.when("server", ({ status, route }) => status > 0 && route !== "other", judgePrice)],
    },
    {
      id: "happiness.product.no-scoring",
      summary: "The service does not score, rank or diagnose agents. This is judged by member names.",
      sources: [claim(1)],
      needs: ["exchange"],
      basis: "inferred",
      severity: "medium",
      remedy: "Drop the member from the reply, or rename it if it is no judgement of an agent.",
      rules: [
        eachCall.when(
          "server",
          (call) => call.records.length > 0 || !!(call.page ?? call.aggregate ?? call.consent),
          judgeScoring,
        ),
      ],
    },
  ],
};
