import { clausesOf } from "../../core/contract.js";
import type { Edition } from "../../tools/drift/edition.js";
import { follow } from "../../core/reading/members.js";
import { CATALOG } from "./catalog.js";
import { REMAINDER } from "./informative.js";
import digests from "./source-digests.json" with { type: "json" };
import { CONTRACT_MARKER, TENANT_ORIGIN } from "./wire/routes.js";

export const EDITION: Edition = {
  name: CATALOG.name,
  title: CATALOG.title,
  digests,
  clauses: clausesOf([CATALOG]),
  remainder: REMAINDER,
  isMarked(document) {
    const version = follow(document, "/v");
    return typeof version === "string" && version.startsWith(CONTRACT_MARKER);
  },
  origin: TENANT_ORIGIN,
};
