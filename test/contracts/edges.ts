// Plays a scene once for each of a few values, on both sides of an edge, and checks one duty's verdict.
import t from "tap";
import { isoTime } from "../../fixtures/clock.js";
import { harFile } from "../../fixtures/har.js";
import { audit, auditWithoutCauses } from "../../verifier/audit.js";
import { replyOf, withHeaders, withReply } from "./edits.js";

const LEVELS = ["violation", "warning", "advisory"];

/** The gravest thing said of the duty, and its words. */
function verdictOf({ findings, clauses }, id, party) {
  const own = findings.filter((each) => each.clause === id && each.party === party);
  const level = LEVELS.find((level) => own.some((each) => each.level === level));
  if (own.some(({ message }) => !message)) return ["a finding without words", ""];
  if (level) return [level, JSON.stringify(own.filter((each) => each.level === level))];
  // An advisory has findings, and no row of its own.
  if (id.includes(".advisory.")) return ["none", ""];
  const { counts, reason = "" } = clauses.find((each) => each.id === id && each.party === party);
  return [counts.undecided > 0 ? "undecided" : counts.passed > 0 ? "pass" : "none", reason];
}

/**
 * A case is the scene's arguments, then "VERDICT" or "VERDICT: some of its words". The verdict "clear" is a pass
 * or none. A scene may set `options` on its stage, and `inputs` to lists of entries or to bare documents.
 */
export const edgesOf =
  (contract, newStage) =>
  (title, duty, scene, ...cases) =>
    t.test(`${duty}: ${title}`, async (t) => {
      const [clause, party] = duty.split(" ");
      for (const [index, each] of cases.entries()) {
        const stage = Object.assign(newStage(), { options: {} });
        await scene(stage, ...each.slice(0, -1));
        const inputs = (stage.inputs ?? [stage.entries]).map((input, place) => ({
          name: `input ${place}`,
          content: Array.isArray(input) ? harFile(input) : JSON.stringify(input),
        }));
        const [wanted, words = ""] = each.at(-1).split(/: (.*)/);
        // The search for causes is slow, and changes only the words.
        const judge = words ? audit : auditWithoutCauses;
        const report = await judge({ inputs, coverage: "callers", ...stage.options });
        const [verdict, text] = verdictOf(report, `${contract}.${clause}`, party);
        const holds = (wanted === "clear" ? ["pass", "none"] : [wanted]).includes(verdict);
        const label = `case ${index} is ${each.at(-1)}`;
        if (holds && text.includes(words)) t.pass(label);
        else t.fail(`${label}, but got ${verdict} ${/"message":"([^"]*)/.exec(text)?.[1] ?? text}`);
      }
    });

// Each of these changes an entry in place, and returns it.

export const startOf = (entry) => Date.parse(entry.startedDateTime);
export const endOf = (entry) => startOf(entry) + entry.time;

export function timed(entry, start, time = entry.time) {
  return Object.assign(entry, {
    startedDateTime: isoTime(start),
    time,
    timings: { send: 0, wait: time, receive: 0 },
  });
}

export function headed(entry, side, values) {
  return Object.assign(entry, withHeaders(entry, side, values));
}

export const undated = (entry) => headed(entry, "response", { date: undefined });

/** An exchange that takes no time. By the server's clock it lies from `second` to two seconds later. */
export function instantAt(entry, second) {
  return headed(timed(entry, second, 0), "response", { date: new Date(second).toUTCString() });
}

export function answered(entry, body, status?) {
  return Object.assign(entry, withReply(entry, body, status));
}

export function refused(entry, status, code = "refused") {
  return answered(entry, { error: { code, message: "No.", retryable: false } }, status);
}

export function edited(entry, edit) {
  const body = replyOf(entry);
  edit(body);
  return answered(entry, body);
}

/** Gives every member of this name, at any depth, another value. */
export function replaced(entry, name, value) {
  const body = JSON.parse(entry.response.content.text, (key, was) => (key === name ? value : was));
  return answered(entry, body);
}

export function unanswered(entry) {
  const content = { size: 0, mimeType: "", text: "" };
  return Object.assign(entry, {
    response: { ...entry.response, status: 0, headers: [], content, bodySize: 0 },
  });
}

export function withoutBody(entry) {
  delete entry.request.postData;
  return entry;
}
