import type { Contract } from "../../audit/contract.js";
import { prepareCopy } from "../../kit/drift/served.js";
import type { Settings } from "../settings.js";
import { ALLOW_LIST } from "./allow-list.js";
import { CATALOG } from "./catalog.js";
import { HappinessSession, UNUSED_KEYS } from "./session.js";
import { BODY_KINDS, CLIENT_KINDS, kindOf } from "./wire/documents.js";
import { APEX_ORIGIN, asksForContract, recognises, TENANT_ORIGIN } from "./wire/routes.js";

export const happiness: Contract<Settings> = {
  ...CATALOG,
  documentKinds: [...Object.keys(BODY_KINDS), ...CLIENT_KINDS],
  allowList: ALLOW_LIST,
  unusedKeysNote: UNUSED_KEYS,
  origins: ({ profile }) => [TENANT_ORIGIN, APEX_ORIGIN, ...(profile.happiness?.origins ?? [])],
  recognises,
  identify: ({ headers }) => headers.get("x-agent-sig") ?? "",
  kindOf,
  open: (context, settings) => new HappinessSession(context, settings),
  prepareCopy: (exchange, ledger) =>
    asksForContract(exchange) ? prepareCopy(() => import("./edition.js"), exchange, ledger) : undefined,
  inspector: async (crypto, settings) => (await import("./inspect.js")).inspector(crypto, settings),
};
