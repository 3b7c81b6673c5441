import { fromAnyBase64 } from "../../crypto/encodings.js";
import { MAY_LEAK, readsAsText, UNENCRYPTED } from "../../tools/inspect/hide-leaks.js";
import { holdsText, membersOf } from "../../core/reading/members.js";
import type { Context } from "./constructions/artifacts.js";
import { typeOf } from "./constructions/vocabulary.js";
import { idOf } from "./wire/shapes.js";

const TIME = /^[\dTZ :.+-]{0,40}$/i;
const ORIGIN = /^https?:\/\/[\w.:[\]-]+\/?$/;
const LABEL = /^(agent-plaza[\w./-]{0,16}|(x25519|ed25519|libsodium)[\w+./-]{0,56}|OKP)$/i;

function isPlain(name: string, value: string): boolean {
  const type = name === "x" ? "base64url" : typeOf(name);
  if (type === "uuid") return idOf(value) !== undefined;
  if (type === "time") return TIME.test(value);
  if (type !== "base64url") return (name === "origin" ? ORIGIN : LABEL).test(value);
  const bytes = fromAnyBase64(value);
  return bytes !== undefined && !readsAsText(bytes);
}

/** Why a transcript that draws on this context may be private. Undefined when each value has the contract's form. */
export function contextLeak(context: Context): string | undefined {
  const odd = membersOf({ name: "", value: context })
    .filter(holdsText)
    .find(({ name, value }) => !isPlain(name, value));
  return odd && (odd.name === "ciphertext" && fromAnyBase64(odd.value) ? UNENCRYPTED : MAY_LEAK);
}
