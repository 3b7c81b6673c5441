import type { Contract } from "../common/built-in.js";
import { prepareCopy } from "../common/drift/served.js";
import { AGENTS } from "./agents/index.js";
import { ALLOW_LIST } from "./allow-list.js";
import { CATALOG } from "./catalog.js";
import { decode, decodeDocument, finish, secondLook, toolsFor, type Tools } from "./decode.js";
import type { HappinessEvent } from "./events.js";
import { isPublic, outlineOf } from "./outline.js";
import { eachCaller, eachService } from "./scopes.js";
import { SETTINGS, type HappinessSettings } from "./settings.js";
import { Service } from "./state/service.js";
import { BODY_KINDS, CLIENT_KINDS, kindOf } from "./wire/documents.js";
import { APEX_ORIGIN, asksForContract, prefixOf, recognise, TENANT_ORIGIN } from "./wire/routes.js";

export const happiness: Contract<HappinessSettings, Tools, HappinessEvent> = {
  ...CATALOG,
  ...SETTINGS,
  documentKinds: [...Object.keys(BODY_KINDS), ...CLIENT_KINDS],
  allowList: ALLOW_LIST,
  unusedKeysNote: "The keys fit no check-in in the inputs, so nothing was decrypted.",
  origins: ({ profile }) => [TENANT_ORIGIN, APEX_ORIGIN, ...(profile.origins ?? [])],
  prefixOf,
  recognise,
  // A signature covers the body, which one of two recorders may have lost.
  identify: ({ headers, body }) => headers.get("x-agent-sig") ?? body.text,
  kindOf,
  toolsFor,
  decode,
  decodeDocument,
  finish,
  secondLook,
  judgeHistory(history, tools, all) {
    const service = new Service(history, tools, all);
    for (const account of service.accounts()) {
      account.noteUnseenRequests();
      tools.audit.judge(eachCaller, account);
      service.recount.learn(account);
    }
    tools.audit.judge(eachService, service);
  },
  agents: AGENTS,
  hasUnusedKeys: ({ keyring, unsealer }) => keyring.size > 0 && unsealer.used.size === 0,
  outline: (exchange, { signatures }) => outlineOf(exchange, signatures.claimedCaller(exchange)),
  isPublic,
  prepareCopy: (exchange, audit) =>
    asksForContract(exchange) ? prepareCopy(() => import("./edition.js"), exchange, audit) : undefined,
  inspector: async (crypto, settings) => (await import("./inspect/index.js")).inspector(crypto, settings),
};
