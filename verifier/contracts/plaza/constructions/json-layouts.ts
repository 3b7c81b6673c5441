import type { Part } from "../layout/part.js";
import { MEMBERS } from "./vocabulary.js";

const CURVES: Record<string, string> = { signing_public_key: "Ed25519", encryption_public_key: "X25519" };

/** What JSON.stringify makes of a bundle, with its members in the contract's order or sorted. */
export function bundleAsJson(sorted: boolean): Part {
  const object = MEMBERS.bundle.map((member): Record<string, Part> => {
    const [name = member, inner] = member.split(".");
    const value = `$bundle.${member}`;
    return {
      [name]: inner ? { sorted, object: [{ kty: "OKP" }, { crv: CURVES[name]! }, { x: value }] } : value,
    };
  });
  return { sorted, object };
}
