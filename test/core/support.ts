import fc from "fast-check";
import { runAudit } from "../../verifier/core/engine.js";
import { Scope } from "../../verifier/core/rule.js";
import { openInput } from "../../verifier/formats/input.js";
import { entry, har, headers } from "../formats/support.js";

export const SEEDED = { seed: 20261015, numRuns: 1000 };
export const NOON = Date.parse("2026-03-01T12:00:00Z");

export const at = (exchange, input = 0) => ({ input, exchange, line: exchange });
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
  const open = ({ ledger }) => {
    const history = [];
    return {
      prepare: (exchange) => () => {
        history.push(exchange);
        ledger.judge(eachExchange, exchange);
      },
      judgeDocument: () => {},
      conclude: () => ledger.judge(wholeHistory, history),
      secondLook: () => undefined,
      notes: () => [],
      outline: ({ path }) => ({ label: path, thread: "all" }),
      isPublic: (name) => name === "id",
    };
  };
  return {
    name: "toy",
    title: "Toy",
    sha256: "0".repeat(64),
    topics: [{ name: "topic", clauses }],
    documentKinds: [],
    origins: () => ["https://toy.example"],
    recognises: ({ path }) => path.startsWith("/toy/"),
    identify: ({ body }) => body.text,
    kindOf: () => undefined,
    open,
  };
}

/** One HAR entry, `second` seconds after noon by the server's clock. Its recorder's clock is `skew` ms ahead. */
export function call(name, { second = 0, skew = 0, origin = "https://toy.example", ...rest } = {}) {
  const time = NOON + second * 1000;
  return entry({
    startedDateTime: new Date(time + skew).toISOString(),
    request: { url: `${origin}/toy/${name}` },
    response: { headers: headers({ date: new Date(time).toUTCString() }) },
    ...rest,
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
    options: { coverage: "callers", engine: "fast", origins: [], keys: false, ...options },
  });
}
