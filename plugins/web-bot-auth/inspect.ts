// What `inspect` prints of one signature.
import type { Section } from "../../verifier/contract.js";
import { basesOf } from "./base.js";
import { causeOf } from "./causes.js";
import { verifies } from "./keys.js";
import type { Signature, Verdict } from "./signatures.js";

export function sectionOf(
  { label, output }: Signature,
  { lines, key, valid, failure, cause }: Verdict,
): Section {
  const about = "the signature base of RFC 9421, section 2.5";
  const title = `Signature ${label}`;
  if ("problem" in lines)
    return { title, steps: [{ name: "base", about, check: { holds: false, says: lines.problem } }] };
  const bytes = output?.value?.[0] instanceof ArrayBuffer ? new Uint8Array(output.value[0]) : undefined;
  const says = "it verifies over the base";
  const check = !bytes
    ? { holds: false, says: "Signature has base64 between colons under this label" }
    : (valid ?? failure) && {
        holds: !!valid,
        says,
        cause: failure && (cause ?? causeOf(failure, true))?.text,
      };
  const isCredential = lines.some(({ name }) => /authorization|cookie|token|secret|key$/.test(name));
  const base = {
    name: "base",
    about,
    bytes: Buffer.from(valid?.base ?? basesOf(lines)[0] ?? ""),
    isText: true,
    lines: lines.map(({ name }) => name),
    secret: isCredential ? "it covers a header that may hold a credential" : undefined,
    wasUsed:
      key && bytes && ((mine: Uint8Array) => verifies(key, undefined, Buffer.from(mine).toString(), bytes)),
  };
  const missing = check ? undefined : "its key, from the profile or from the agent's directory in an input";
  const thumbprint = key && Buffer.from(key.thumbprint);
  return {
    title,
    steps: [
      base,
      ...(thumbprint
        ? [{ name: "key", about: "the key's thumbprint", bytes: thumbprint, isText: true }]
        : []),
      { name: "signature", about: "as it was sent", bytes, check, missing },
    ],
  };
}
