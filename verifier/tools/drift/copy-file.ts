import { inputError } from "../../formats/input-error.js";
import { EDITIONS } from "../../contracts/editions.js";
import { readTyped } from "../../formats/files/settings-file.js";
import { COPY_LIMITS, readCopy, type Copy } from "./copy.js";

/** Throws a WireproofError for a file that is no copy of a known contract. */
export async function loadCopy(path: string): Promise<Copy> {
  const text = readTyped(path);
  const copy = readCopy(text, EDITIONS);
  if (typeof copy !== "string") return copy;
  if (copy === "too-large")
    throw inputError(path, undefined, `is past the limits for a contract: ${COPY_LIMITS}`, "limit-exceeded");
  if (copy === "not-json")
    throw inputError(path, undefined, text.trim() ? "is not JSON, or is cut short" : "is empty");
  const titles = EDITIONS.map(({ title }) => title).join(" nor ");
  throw inputError(
    path,
    undefined,
    `is neither ${titles}; give the JSON that the service serves as its contract`,
  );
}
