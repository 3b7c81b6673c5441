// Runs a probe with seeded randomness and a clock that moves only while the probe waits.
import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";
import { ManualClock } from "../../../fixtures/clock.js";
import { randomUuid, seededRandom } from "../../../fixtures/random.js";
import { runPlan } from "../../../verifier/live/probe/run.js";
import { mark } from "./record.js";

export const LEGEND =
  "What the probe sends and says. ! marks a provoked request, ? an optional one, and # stands for exact bytes.";

export const refusal = (status, code?) => Response.json({ error: { code } }, { status });

/** A meddler gets "METHOD PATH BODY", the way on, and the clock. This one acts on matches `from` to `to`. */
export function on(pattern: RegExp, act, from = 1, to = Infinity) {
  return () => {
    let seen = 0;
    return (request, pass, clock) =>
      pattern.test(request) && ++seen >= from && seen <= to ? act(pass, clock) : pass();
  };
}

export const refusing = (pattern, status, code?, ...range) =>
  on(pattern, () => refusal(status, code), ...range);

export const editing = (pattern, edit, ...range) =>
  on(
    pattern,
    async (pass) => {
      const reply = await pass();
      return new Response(edit(await reply.text()), reply);
    },
    ...range,
  );

export const hangUp = async (pass) => {
  await pass();
  throw new Error("socket hang up");
};

export async function inWorld(play) {
  const [clock, random] = [new ManualClock(Date.parse("2026-10-07T09:30:00.250Z")), seededRandom("probe")];
  const fakes = [
    [crypto, "randomBytes", random],
    [crypto, "randomUUID", () => randomUuid(random)],
    [Date, "now", () => clock.now()],
    [performance, "now", () => clock.now()],
    [timers, "setTimeout", async (ms) => clock.advance(ms)],
  ];
  const swap = () => {
    for (const fake of fakes) [fake[0][fake[1]], fake[2]] = [fake[2], fake[0][fake[1]]];
    syncBuiltinESMExports();
  };
  swap();
  try {
    return await play(clock);
  } finally {
    swap();
  }
}

function shapeOf(value) {
  if (typeof value !== "object" || value === null) return "";
  return `{${Object.entries(value)
    .map(([name, member]) => name + shapeOf(member))
    .join(" ")}}`;
}

/** One line for each step whose title matches, then all that the user is told. */
export async function played(
  plan,
  titles: RegExp,
  { serve, meddlers, clock, nameOf, abbreviate, showsShapes },
) {
  const steps = [{ title: "", sent: [], names: [] }];
  const chain = meddlers.map((make) => make());
  const shapes = new Set();
  async function transport(request) {
    const { url, method, headers, body, provoked, optional } = request;
    const { sent, names } = steps.at(-1);
    sent.push([Date.now(), method, url, headers, body]);
    names.push(nameOf(request) + (provoked ? "!" : "") + (optional ? "?" : ""));
    if (body && showsShapes) shapes.add(`  body of ${nameOf(request)}: ${shapeOf(JSON.parse(body))}`);
    const text = `${method} ${url} ${body ?? ""}`;
    const last = () => serve(new Request(url, { method, headers, body }));
    const reply = await chain.reduce((pass, meddle) => () => meddle(text, pass, clock), last)();
    if (reply.status !== 200) names.push(`${names.pop()} ${reply.status}`);
    return {
      status: reply.status,
      headers: [...reply.headers],
      body: Buffer.from(await reply.arrayBuffer()),
    };
  }
  const tell = (line) => line.startsWith("  ") && steps.push({ title: line.trim(), sent: [], names: [] });
  const chosen = plan.steps.filter(({ title }) => titles.test(title));
  const { shortfalls, notes, failure } = await runPlan({ ...plan, steps: chosen }, { transport, tell });
  return [
    ...steps
      .slice(1)
      .map(({ title, sent, names }) => `  ${abbreviate(`${title}: ${names.join(", ")}`)} ${mark(sent)}`),
    ...shapes,
    ...shortfalls.map((line) => `  short: ${abbreviate(line)}`),
    ...notes.map((line) => `  note: ${abbreviate(line)}`),
    ...(failure ? [`  fails as ${failure.constructor.name.replace(/\d+$/, "")}`] : []),
  ];
}
