import fc from "fast-check";
import { contractOf } from "../../verifier/core/contract.js";
import { runAudit } from "../../verifier/core/engine.js";
import { dateOf, deploymentOf } from "../../verifier/core/event.js";
import { Scope } from "../../verifier/core/rule.js";
import { openInput } from "../../verifier/formats/input.js";
import { entry, har, headers } from "../formats/support.js";

export const SEEDED = { seed: 20261015, numRuns: 1000 };
export const NOON = Date.parse("2026-03-01T12:00:00Z");

export const at = (exchange, input = 0) => ({ input, recording: 0, exchange, line: exchange });
export const timed = (start, end, input = 0) => ({ start, end, at: at(1, input) });

/** Few instants, so that ties and overlaps are common. */
export const smallSpan = fc
  .tuple(fc.nat(7), fc.nat(2))
  .map(([start, length]) => ({ start, end: start + length }));

export const eachExchange = new Scope();
export const wholeHistory = new Scope();

export const clause = (rules, more = {}) => ({
  id: "toy.topic.name",
  summary: "A duty.",
  sources: ["/duty"],
  needs: ["exchange"],
  rules,
  ...more,
});

/** A contract that owns every path under /toy/, so that the engine is tested apart from any real one. */
function toyContract(clauses) {
  function decode(exchange, audit) {
    const { at, start, end, path, query, headers, reply } = exchange;
    const status = reply?.status ?? 0;
    const handling = status === 200 ? "accepted" : status === 400 ? "refused" : "unclear";
    const common = {
      at,
      kind: path.slice("/toy/".length),
      caller: headers.get("x-caller") ?? "one",
      handling,
    };
    audit.noteSubstance(handling === "accepted" ? "accepted" : "attempted");
    audit.judge(eachExchange, { ...exchange, ...common });
    const effect = reply ? "done" : "maybe";
    audit.emit({
      ...common,
      start,
      end,
      date: dateOf(exchange),
      deployment: deploymentOf(exchange),
      effect,
      query,
      doneAt: Number(reply?.headers.get("x-done-at")) || undefined,
    });
  }
  return contractOf({
    name: "toy",
    title: "Toy",
    clauses,
    allowList: { headers: [/^x-toy$/] },
    namesInSnakeCase: true,
    origins: ["https://toy.example"],
    prefixOf: ({ path }) => path.slice(0, Math.max(0, path.indexOf("/toy/"))),
    recognise({ path, headers }, isAtHome) {
      if (path.startsWith("/toy/")) return isAtHome || headers.has("x-toy") ? true : "path";
      return headers.has("x-toy") ? "stray" : undefined;
    },
    identify: ({ body }) => body.text,
    decode,
    judgeHistory: (history, audit) => audit.judge(wholeHistory, history),
    outline: ({ path, headers }) => ({ label: path, caller: headers.get("x-caller"), thread: "all" }),
    isPublic: (name) => name === "id",
  });
}

/** One HAR entry, `second` seconds after noon by the server's clock. Its recorder's clock is `skew` ms ahead. */
export function call(name, { second = 0, skew = 0, origin = "https://toy.example", ...rest } = {}) {
  const { status = 200, sent = {}, received = {}, isDated = true, ...more } = rest;
  const time = NOON + second * 1000;
  return entry({
    startedDateTime: new Date(time + skew).toISOString(),
    request: { url: `${origin}/toy/${name}`, headers: headers(sent) },
    response: {
      status,
      headers: headers({ ...(isDated && { date: new Date(time).toUTCString() }), ...received }),
    },
    ...more,
  });
}

/** Each file is a list of entries, or a capture's text. */
export function auditToy(clauses, files, options = {}) {
  const inputs = files.map((file, index) =>
    openInput({ name: `${index}.har`, content: typeof file === "string" ? file : har(file) }, index),
  );
  return runAudit({
    contracts: [toyContract(clauses)],
    settings: {},
    inputs,
    options: { coverage: "undeclared", engine: "fast", origins: [], keys: false, ...options },
  });
}
