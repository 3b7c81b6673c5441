import type { Contract } from "../../core/contract.js";
import { prepareCopy } from "../../tools/drift/served.js";
import type { Settings } from "../settings.js";
import { ALLOW_LIST } from "./allow-list.js";
import { CATALOG } from "./catalog.js";
import { ORIGIN } from "./constructions/constants.js";
import { FILE_KINDS, fileKindOf } from "./files/index.js";
import { isPublic } from "./outline.js";
import { PlazaSession, UNUSED_KEYS } from "./session.js";
import { WIRE_KINDS, wireKindOf } from "./wire/documents.js";
import { asksForContract, prefixOf, recognise } from "./wire/operations.js";

export const plaza: Contract<Settings, PlazaSession> = {
  ...CATALOG,
  documentKinds: [...WIRE_KINDS, ...FILE_KINDS],
  allowList: ALLOW_LIST,
  unusedKeysNote: UNUSED_KEYS,
  // Plain HTTP to the same host is a breach, which must be seen to be reported.
  origins: ({ profile }) => [ORIGIN, ORIGIN.replace("https:", "http:"), ...(profile.plaza?.origins ?? [])],
  prefixOf,
  recognise,
  // One recorder may have put a pseudonym for the token, so the bodies stand in for the caller.
  identify: ({ body, reply }) => `${body.text}\n${reply?.body.text}`,
  kindOf: (document) => wireKindOf(document) ?? fileKindOf(document),
  toolsFor(audit, settings) {
    const at = { input: 0, recording: 0, exchange: 0, line: 0 };
    audit.emit({ at, start: 0, end: 0, kind: "", deployment: "", caller: undefined, effect: "none" });
    audit.noteSubstance("accepted");
    return new PlazaSession(audit, settings);
  },
  decode: (exchange, session) => session.prepare(exchange),
  decodeDocument: (document, kind, session) => session.judgeDocument(document, kind),
  finish: (session) => session.cryptography.finish(),
  secondLook: (session) => session.secondLook(),
  judgeHistory: (history, session) => session.conclude(history.startsEmpty),
  hasUnusedKeys: (session) => session.cryptography.hasUnusedKeys,
  outline: (exchange, session) => session.outline(exchange),
  isPublic,
  prepareCopy: (exchange, ledger) =>
    asksForContract(exchange) ? prepareCopy(() => import("./edition.js"), exchange, ledger) : undefined,
  inspector: async (crypto, settings) => (await import("./inspect/index.js")).inspector(crypto, settings),
};
