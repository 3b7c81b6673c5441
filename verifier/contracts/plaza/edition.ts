import { follow } from "../../base/members.js";
import { below, isWithin } from "../common/drift/accounting.js";
import type { Difference } from "../common/drift/compare.js";
import type { Edition } from "../common/drift/copy.js";
import { CATALOG } from "./catalog.js";
import { ORIGIN } from "./constructions/constants.js";
import { OTHER_SOURCES } from "./informative.js";
import digests from "./source-digests.json" with { type: "json" };
import { CONTRACT_SECTION } from "./wire/operations.js";

const LANGUAGE = "/data/entry_language";

/** The request picks the language, and the deployment which reception routes are on. */
const SETTINGS = [
  LANGUAGE,
  "/data/client_rules/url",
  ...below("/data/site_reception_followup", "conversation/enabled question scenario_question instruction"),
];

/** Codes, names and patterns are ASCII without spaces, in any language. */
const PROSE = /[^!-~]/;

function mayVary({ change, source, now }: Difference, all: readonly Difference[], document: object): boolean {
  // Beside `data` stands the API's wrapper, which may describe the request.
  if (!isWithin(source, "/data")) return true;
  if (change === "changed" && source.endsWith("/disabled_error")) return false;
  if (SETTINGS.some((setting) => isWithin(source, setting))) return true;
  if (change !== "changed") return false;
  const isTranslated = all.some((other) => other.source === LANGUAGE && other.change === "changed");
  const value = isTranslated && follow(document, now ?? source);
  return typeof value === "string" && PROSE.test(value);
}

export const EDITION: Edition = {
  name: CATALOG.name,
  title: CATALOG.title,
  digests,
  clauses: CATALOG.clauses,
  otherSources: OTHER_SOURCES,
  isMarked: (document) => follow(document, "/data/section") === CONTRACT_SECTION,
  origin: ORIGIN,
  originIn: (document) => follow(document, "/data/wire/origin"),
  mayVary,
};
