// Turns a plug-in's default export into a contract, with all of its code under guard.
import { oncePer } from "../base/collections.js";
import { WireproofError } from "../base/errors.js";
import { isObject } from "../base/members.js";
import { contractOf, type Contract } from "../core/contract.js";
import type { Audit, Definition, Detail } from "../core/definition.js";
import type { Inspector } from "../core/inspector.js";
import { firstFlawOf } from "./check.js";
import { Guard } from "./guard.js";

interface PluginFile {
  /** As the user named it. */
  readonly label: string;
  readonly sha256: string;
  readonly url?: string;
}

export function refusal(label: string, problem: string, cause?: unknown): WireproofError {
  return new WireproofError("plugin-failed", `plug-in ${label}: ${problem}`, { cause });
}

function guardedInspector(inspector: Inspector, guard: Guard): Inspector {
  return {
    ...guard.hooks(inspector, "its inspector"),
    workOut: (subject) => guard.runAsync("its inspector", () => inspector.workOut(subject)),
  };
}

export function adapt(exported: unknown, { label, sha256, url }: PluginFile): Contract {
  const flaw = firstFlawOf(exported);
  if (flaw) throw refusal(label, flaw);
  const plugin = exported as Definition;
  const guard = new Guard(plugin.name, url);
  const hooks = guard.hooks(plugin);
  const { keys, documents, parts, agents, callersIn, signedHeaders } = plugin;

  const watched = oncePer((audit: Audit): Audit => ({
    ...audit,
    emit(event) {
      if (event?.at?.exchange === undefined)
        throw refusal(label, "it emitted an event without the `at` of its exchange; make it with eventOf");
      audit.emit(event);
    },
    // At once, so that a failure is told with its exchange.
    inStages: (stages) => void [...stages],
    later(answer, step) {
      const guarded = guard.runAsync("later", () => answer);
      // It may fail long before its turn comes.
      guarded.catch(() => {});
      audit.later(guarded, guard.resumed("later", step));
    },
  })) as <Own extends Audit>(audit: Own) => Own;

  const guarded: Definition = {
    ...hooks,
    sha256,
    clauses: plugin.clauses.map((clause) =>
      "rules" in clause
        ? { ...clause, rules: clause.rules.map((rule) => guard.rule(clause.id, rule)) }
        : clause,
    ),
    settings(given, mistake) {
      if (!isObject(given)) throw mistake([], "must be a set of `name: value` members");
      if (!plugin.settings && Object.keys(given).length > 0) throw mistake([], "takes no settings");
      // A copy, since the report records the profile's digest.
      return hooks.settings?.(structuredClone({ ...given }), mistake);
    },
    keys: keys && guard.hooks(keys),
    documents: documents && guard.hooks(documents),
    parts: parts && guard.hooks(parts),
    agents: agents && {
      scope: agents.scope,
      statementsOn: (...given) => guard.run("statementsOn", () => [...agents.statementsOn(...given)]),
      idsIn: (event) => guard.run("idsIn", () => [...agents.idsIn(event)]),
    },
    callersIn: callersIn && ((...given) => guard.hooks(hooks.callersIn!(...given))),
    start: (settings, audit, given) => hooks.start?.(settings, watched(audit), given),
    decode: (exchange, audit) =>
      guard.show("decode", exchange, () => plugin.decode(exchange, watched(audit))),
    secondLook:
      plugin.secondLook &&
      ((exchange, audit) =>
        guard.show("secondLook", exchange, () => plugin.secondLook?.(exchange, watched(audit)))),
    outline(exchange, audit) {
      const own = hooks.outline?.(exchange, audit);
      const detail = (): Detail => guard.run("outline", () => own?.detail?.(), exchange.at) ?? {};
      return { ...own, label: own?.label ?? exchange.method, detail };
    },
    isPublic: (member, value) => hooks.isPublic?.(member, value) === true,
    signedHeaders:
      signedHeaders && ((headers) => guard.run("signedHeaders", () => [...(signedHeaders(headers) ?? [])])),
    inspector:
      plugin.inspector &&
      (async (...given) =>
        guardedInspector(await guard.runAsync("inspector", () => plugin.inspector!(...given)), guard)),
  };
  return { ...contractOf(guarded), isPlugin: true };
}
