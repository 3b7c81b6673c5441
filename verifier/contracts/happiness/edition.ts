import { follow } from "../../base/members.js";
import type { Edition } from "../common/drift/copy.js";
import { CATALOG } from "./catalog.js";
import { OTHER_SOURCES } from "./informative.js";
import digests from "./source-digests.json" with { type: "json" };
import { CONTRACT_MARKER, TENANT_ORIGIN } from "./wire/routes.js";

export const EDITION: Edition = {
  name: CATALOG.name,
  title: CATALOG.title,
  digests,
  clauses: CATALOG.clauses,
  otherSources: OTHER_SOURCES,
  isMarked(document) {
    const version = follow(document, "/v");
    return typeof version === "string" && version.startsWith(CONTRACT_MARKER);
  },
  origin: TENANT_ORIGIN,
};
