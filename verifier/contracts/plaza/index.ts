import type { Contract } from "../common/built-in.js";
import { prepareCopy } from "../common/drift/served.js";
import { AGENTS } from "./agents.js";
import { ALLOW_LIST } from "./allow-list.js";
import { CATALOG } from "./catalog.js";
import { ORIGIN } from "./constructions/constants.js";
import { callerOf, decode, decodeDocument, toolsFor, type Tools } from "./decode.js";
import type { Fact } from "./events.js";
import { FILE_KINDS, fileKindOf } from "./files/index.js";
import { isPublic, outlineOf } from "./outline.js";
import { eachRelay } from "./scopes.js";
import { SETTINGS, type PlazaSettings } from "./settings.js";
import { callersOf } from "./state/callers.js";
import { Relay } from "./state/relay.js";
import { WIRE_KINDS, wireKindOf } from "./wire/documents.js";
import { asksForContract, prefixOf, recognise } from "./wire/operations.js";

export const plaza: Contract<PlazaSettings, Tools, Fact> = {
  ...CATALOG,
  ...SETTINGS,
  documentKinds: [...WIRE_KINDS, ...FILE_KINDS],
  allowList: ALLOW_LIST,
  unusedKeysNote: "The X25519 keys fit no envelope in the inputs, so none was opened.",
  // Plain HTTP to the same host is a breach, which must be seen to be reported.
  origins: ({ profile }) => [ORIGIN, ORIGIN.replace("https:", "http:"), ...(profile.origins ?? [])],
  prefixOf,
  recognise,
  // One recorder may have put a pseudonym for the token, so the bodies stand in for the caller.
  identify: ({ body, reply }) => `${body.text}\n${reply?.body.text}`,
  kindOf: (document) => wireKindOf(document) ?? fileKindOf(document),
  toolsFor,
  decode,
  decodeDocument,
  finish: ({ cryptography }) => cryptography.finish(),
  secondLook: (tools) => tools.cryptography.secondLook((exchange) => callerOf(exchange, tools)),
  callersIn: callersOf,
  judgeHistory: (history, { audit, profile }) => audit.judge(eachRelay, new Relay(history, profile)),
  agents: AGENTS,
  hasUnusedKeys: ({ cryptography }) => cryptography.hasUnusedKeys,
  outline: (exchange, tools) => outlineOf(exchange, callerOf(exchange, tools)),
  isPublic,
  prepareCopy: (exchange, audit) =>
    asksForContract(exchange) ? prepareCopy(() => import("./edition.js"), exchange, audit) : undefined,
  inspector: async (crypto, settings) => (await import("./inspect/index.js")).inspector(crypto, settings),
};
