import type { Contract } from "../../core/contract.js";
import { prepareCopy } from "../../tools/drift/served.js";
import type { Settings } from "../settings.js";
import { ALLOW_LIST } from "./allow-list.js";
import { CATALOG } from "./catalog.js";
import { isPublic } from "./outline.js";
import { HappinessSession, UNUSED_KEYS } from "./session.js";
import { BODY_KINDS, CLIENT_KINDS, kindOf } from "./wire/documents.js";
import { APEX_ORIGIN, asksForContract, prefixOf, recognise, TENANT_ORIGIN } from "./wire/routes.js";

export const happiness: Contract<Settings, HappinessSession> = {
  ...CATALOG,
  documentKinds: [...Object.keys(BODY_KINDS), ...CLIENT_KINDS],
  allowList: ALLOW_LIST,
  unusedKeysNote: UNUSED_KEYS,
  origins: ({ profile }) => [TENANT_ORIGIN, APEX_ORIGIN, ...(profile.happiness?.origins ?? [])],
  prefixOf,
  recognise,
  identify: ({ headers, body }) => (headers.get("x-agent-sig") ?? "") + body.text,
  kindOf,
  toolsFor(audit, settings) {
    const at = { input: 0, recording: 0, exchange: 0, line: 0 };
    audit.emit({ at, start: 0, end: 0, kind: "", deployment: "", caller: undefined, effect: "none" });
    audit.noteSubstance("accepted");
    return new HappinessSession(audit, settings);
  },
  decode: (exchange, session) => session.prepare(exchange),
  decodeDocument: (document, kind, session) => session.judgeDocument(document, kind),
  secondLook: (session) => session.secondLook(),
  judgeHistory: (history, session) => session.conclude(history.startsEmpty),
  hasUnusedKeys: (session) => session.notes().length > 0,
  outline: (exchange, session) => session.outline(exchange),
  isPublic,
  prepareCopy: (exchange, ledger) =>
    asksForContract(exchange) ? prepareCopy(() => import("./edition.js"), exchange, ledger) : undefined,
  inspector: async (crypto, settings) => (await import("./inspect.js")).inspector(crypto, settings),
};
