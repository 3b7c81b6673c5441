// Turns a plug-in's definition into what the engine runs, with a safe default for all that it leaves out.
import { WireproofError } from "../base/errors.js";
import { describePath } from "../base/schema-problem.js";
import type { AllowList } from "../core/allow-list.js";
import type { Clause } from "../core/clause.js";
import type { Contract, Detail, Mistake, Settings } from "../core/contract.js";
import type { Inspector } from "../core/inspector.js";
import type { Exchange } from "../formats/exchange.js";
import { firstFlawOf } from "./check.js";
import type { Context, Plugin } from "./definition.js";
import { Guard } from "./guard.js";

const KEEP_NOTHING: AllowList = {
  headers: [],
  forms: [],
  parameters: [],
  members: [],
  replyMembers: [],
  prose: [],
  replyProse: [],
  signedMembers: [],
  documents: [],
};

const NOTHING = (): undefined => undefined;

export interface Origin {
  /** As the user named it. */
  readonly label: string;
  readonly sha256: string;
  readonly url?: string;
}

export function refusal(label: string, problem: string, cause?: unknown): WireproofError {
  return new WireproofError("plugin-failed", `plug-in ${label}: ${problem}`, { cause });
}

function homeOf(text: string): string {
  const { origin, pathname } = new URL(text);
  return origin + pathname.replace(/\/+$/, "");
}

/** A contract's own headers hold its nonces and signatures, which tell one request from its like. */
function identityOf({ headers, body }: Exchange, own: readonly RegExp[]): string {
  const kept = [...headers].filter(([name]) => own.some((pattern) => pattern.test(name)));
  return [...kept.sort().map(([, value]) => value), body.text].join(" ").trim();
}

function guardedInspector(inspector: Inspector, guard: Guard): Inspector {
  return {
    ...(inspector.observe && {
      observe: (item) => guard.run("its inspector", () => inspector.observe?.(item), item.at),
    }),
    workOut: (subject) => guard.runAsync("its inspector", () => inspector.workOut(subject)),
  };
}

export function adapt(exported: unknown, { label, sha256, url }: Origin): Contract {
  const flaw = firstFlawOf(exported);
  if (flaw) throw refusal(label, flaw);
  const plugin = exported as Plugin;
  const { name, title = name, origins = [] } = plugin;
  const guard = new Guard(name, url);
  const listed = Object.entries(plugin.allowList ?? {}).filter(([, patterns]) => patterns);
  const allowList = { ...KEEP_NOTHING, ...Object.fromEntries(listed) };
  const clauses = plugin.clauses.map((clause): Clause => {
    if (!("rules" in clause)) return clause;
    const { id, needs = ["exchange"], rules } = clause;
    return { ...clause, needs, rules: rules.map((rule) => guard.rule(id, rule)) };
  });

  function read(given: unknown, mistake: Mistake): unknown {
    if (typeof given !== "object" || given === null || Array.isArray(given))
      throw mistake([], "must be a set of `name: value` members");
    if (!plugin.settings && Object.keys(given).length > 0) throw mistake([], "takes no settings");
    // A copy, since the report records the profile's digest.
    return guard.run("settings", () => plugin.settings?.(structuredClone({ ...given }), mistake));
  }
  // Only a member that the profile lacks can still be refused here.
  const settingsIn = ({ profile }: Settings): unknown =>
    read(profile, (path, problem) => {
      return new WireproofError(
        "usage",
        `${describePath([name, ...path])} ${problem}; give it with --profile`,
      );
    });

  const contract: Contract<Settings, Context> = {
    name,
    title,
    sha256,
    isPlugin: true,
    topics: [{ name: "clauses", clauses }],
    allowList,
    documentKinds: [],
    keyMembers: [],
    kindOf: NOTHING,
    decodeDocument: NOTHING,
    readKeys: NOTHING,
    secretsIn: () => [],
    prefixOf: () => "",
    origins: () => origins.map(homeOf),
    identify: (exchange) => identityOf(exchange, allowList.headers),
    settleProfile: (profile, mistake) => void read(profile, mistake),
    recognise: (exchange, isAtHome) =>
      guard.run("recognise", () => plugin.recognise(exchange, isAtHome), exchange.at) ? "marks" : undefined,
    toolsFor(audit, given) {
      const settings = settingsIn(given);
      const emit: Context["emit"] = (event) => {
        if (event?.at?.exchange === undefined)
          throw refusal(label, "it emitted an event without the `at` of its exchange; make it with eventOf");
        audit.emit(event);
      };
      return { ...audit, emit, settings, state: guard.run("start", () => plugin.start?.(settings)) };
    },
    decode: (exchange, audit) => () => guard.show("decode", exchange, () => plugin.decode(exchange, audit)),
    secondLook: (audit) =>
      plugin.secondLook &&
      ((exchange) => guard.show("secondLook", exchange, () => plugin.secondLook?.(exchange, audit))),
    judgeHistory: (history, audit) => guard.run("judgeHistory", () => plugin.judgeHistory?.(history, audit)),
    outline(exchange) {
      const own = guard.run("outline", () => plugin.outline?.(exchange), exchange.at);
      const { label = exchange.method, caller, thread } = own ?? {};
      const detail = (): Detail => guard.run("outline", () => own?.detail?.(), exchange.at) ?? {};
      return { label, ...(caller && { caller }), thread: thread ?? caller, detail };
    },
    isPublic: (member, value) => guard.run("isPublic", () => plugin.isPublic?.(member, value)) === true,
    signedHeaders: (headers) =>
      guard.run("signedHeaders", () => [...(plugin.signedHeaders?.(headers) ?? [])]),
    inspector:
      plugin.inspector &&
      (async (_, given) =>
        guardedInspector(
          await guard.runAsync("inspector", () => plugin.inspector!(settingsIn(given))),
          guard,
        )),
  };
  return contract as Contract;
}
