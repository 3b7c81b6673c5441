// What a report may show of an exchange.
import type { Exchange, Outline } from "../../contract.js";
import { isCommonPublic } from "../common/reading/public-forms.js";
import { ADDRESS_PATTERN } from "./constructions/address.js";

const ULID = /^[0-9A-HJKMNP-TV-Z]{26}$/i;
/** The path words of the contract's routes. Any other could be a leak. */
const PATH_WORD =
  /^(|api|me|checkins|aggregate-consent|export|data|aggregates|weekly|\.well-known|(agenthappiness|fullyagentnativeapps)(\.json)?|healthz?|privacy|feedback|apps)$/;
const MARKER = /^(agenthappiness\.[a-z-]{1,30}:v\d|A\d{3}GCM(\+HKDF-SHA\d{3})?|ag3nt-feedback:v\d)$/;
const STORAGE_KEY_OR_ADDRESS = new RegExp(
  `^([a-z-]{1,20}/)?${ADDRESS_PATTERN.source}(/[0-9A-Z]{26}(\\.json)?)?$`,
);

export function outlineOf(exchange: Exchange, caller: string | undefined): Outline {
  const path = exchange.path.split("/").map((word) => (PATH_WORD.test(word) || ULID.test(word) ? word : "…"));
  const method = /^[A-Z]{3,7}$/.test(exchange.method) ? exchange.method : "…";
  return { label: `${method} ${path.slice(0, 6).join("/")}`, ...(caller && { caller }), thread: caller };
}

/** A check-in's own time is private, and so are projections and the aggregate's counts, which can single one out. */
export function isPublic(name: string, value: string | number | boolean): boolean {
  if (name === "observed_at") return false;
  if (typeof value === "boolean")
    return /^(enabled|published|snapshot|traversal_complete)$/.test(name) || isCommonPublic(name, value);
  if (typeof value === "number") return /revision$/.test(name) || isCommonPublic(name, value);
  const isId = /^(id|after|next_after)$/.test(name) && ULID.test(value);
  return isId || MARKER.test(value) || STORAGE_KEY_OR_ADDRESS.test(value) || isCommonPublic(name, value);
}
