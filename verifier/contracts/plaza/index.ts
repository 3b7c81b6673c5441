import { defineContract } from "../../contract.js";
import { fast } from "../../crypto/fast.js";
import type { PlazaProfile } from "../../settings/profile.schema.js";
import { judgeCopy } from "../common/drift/served.js";
import { AGENTS } from "./agents.js";
import { ALLOW_LIST } from "./allow-list.js";
import { CATALOG } from "./catalog.js";
import { ORIGIN } from "./constructions/constants.js";
import { callerOf, decode, decodeDocument, finish, toolsFor, type Tools } from "./decode.js";
import type { PlazaEvent } from "./events.js";
import { FILE_KINDS, fileKindOf } from "./files/kinds.js";
import { isPublic, outlineOf } from "./outline.js";
import { eachHistory, eachRelay } from "./scopes.js";
import { SETTINGS, type Keys } from "./settings.js";
import { callersOf } from "./state/callers.js";
import { PARTS, relaysOf } from "./state/parts.js";
import { WIRE_KINDS, wireKindOf } from "./wire/documents.js";
import { asksForContract, prefixOf, recognise } from "./wire/operations.js";

export const plaza = defineContract<PlazaProfile, Tools, PlazaEvent, Keys>({
  ...CATALOG,
  ...SETTINGS,
  allowList: ALLOW_LIST,
  namesInSnakeCase: true,
  // Plain HTTP to the same host is a breach, which must be seen to be reported.
  origins: [ORIGIN, ORIGIN.replace("https:", "http:")],
  prefixOf,
  recognise,
  // One recorder may have put a pseudonym for the token, so the bodies stand in for the caller.
  identify: ({ body, reply }) => `${body.text}\n${reply?.body.text}`,
  start: (profile, audit, keys) => toolsFor(audit, { keys, profile }),
  decode(exchange, audit) {
    decode(exchange, audit.state);
    if (asksForContract(exchange)) judgeCopy(() => import("./edition.js"), exchange, audit);
  },
  documents: {
    kinds: [...WIRE_KINDS, ...FILE_KINDS],
    kindOf: (document) => wireKindOf(document) ?? fileKindOf(document),
    decode: (document, kind, { state }) => decodeDocument(document, kind, state),
  },
  finish: ({ state }) => finish(state),
  needsSecondLook: ({ state }) => state.cryptography.hasKeys,
  secondLook: (exchange, { state }) => state.cryptography.secondLook(exchange, callerOf(exchange, state)),
  callersIn: callersOf,
  judgeHistory(history, audit) {
    const relays = relaysOf(history, audit.settings);
    // A request that one connection shows to be missing is a gap for its caller's others too, so each part has its say first.
    if (audit.state.cryptography.hasUnsentEnvelopes) for (const relay of relays()) relay.noteUnseenRequests();
    for (const relay of relays()) {
      relay.noteUnseenRequests();
      audit.judge(eachRelay, relay);
    }
    audit.judge(eachHistory, history);
  },
  parts: PARTS,
  agents: AGENTS,
  outline: (exchange, { state }) => outlineOf(exchange, callerOf(exchange, state)),
  isPublic,
  inspector: async (profile, keys) => (await import("./inspect/index.js")).inspector(fast, { keys, profile }),
});
