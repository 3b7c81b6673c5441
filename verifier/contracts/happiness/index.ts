import { defineContract } from "../../contract.js";
import { fast } from "../../crypto/fast.js";
import type { HappinessProfile } from "../../settings/profile.schema.js";
import { judgeCopy } from "../common/drift/served.js";
import { AGENTS } from "./agents/index.js";
import { ALLOW_LIST } from "./allow-list.js";
import { CATALOG } from "./catalog.js";
import { decode, decodeDocument, finish, secondLook, toolsFor, type Tools } from "./decode.js";
import type { HappinessEvent } from "./events.js";
import { isPublic, outlineOf } from "./outline.js";
import { eachCaller, eachService } from "./scopes.js";
import { SETTINGS, type Keys } from "./settings.js";
import { PARTS, Service } from "./state/service.js";
import { pathsNamedIn } from "./wire/discovery.js";
import { BODY_KINDS, CLIENT_KINDS, kindOf } from "./wire/documents.js";
import { APEX_ORIGIN, asksForContract, prefixOf, recognise, TENANT_ORIGIN } from "./wire/routes.js";

export const happiness = defineContract<HappinessProfile, Tools, HappinessEvent, Keys>({
  ...CATALOG,
  ...SETTINGS,
  allowList: ALLOW_LIST,
  namesInSnakeCase: true,
  origins: [TENANT_ORIGIN, APEX_ORIGIN],
  prefixOf,
  recognise,
  pathsNamedIn,
  // A signature covers the body, which one of two recorders may have lost.
  identify: ({ headers, body }) => headers.get("x-agent-sig") ?? body.text,
  start: (profile, audit, keys) => toolsFor(audit, { keys, profile }),
  decode(exchange, audit) {
    decode(exchange, audit.state);
    if (asksForContract(exchange)) judgeCopy(() => import("./edition.js"), exchange, audit);
  },
  documents: {
    kinds: [...Object.keys(BODY_KINDS), ...CLIENT_KINDS],
    kindOf,
    decode: (document, kind, { state }) => decodeDocument(document, kind, state),
  },
  finish: ({ state }) => finish(state),
  needsSecondLook: ({ state }) => state.keyring.size > 0,
  secondLook: (exchange, { state }) => secondLook(exchange, state),
  judgeHistory(history, audit, all) {
    const service = new Service(history, audit.state, all);
    for (const account of service.accounts()) {
      account.noteUnseenRequests();
      audit.judge(eachCaller, account);
      service.recount.learn(account);
    }
    audit.judge(eachService, service);
  },
  parts: PARTS,
  agents: AGENTS,
  outline: (exchange, { state }) => outlineOf(exchange, state.signatures.claimedCaller(exchange)),
  isPublic,
  inspector: async (profile, keys) => (await import("./inspect/index.js")).inspector(fast, { keys, profile }),
});
