import { suggestion } from "../../../base/schema-problem.js";
import { checkLayouts, type Complain } from "../layout/check.js";
import { reach, type Layouts } from "../layout/part.js";
import { LAYOUT_NAMES, SUBJECTS, VOCABULARY, type Artifact, type LayoutName } from "./vocabulary.js";

const ROLES = VOCABULARY.arguments;

/** What exists by the time that each artifact is made. */
export const AT_HAND: Record<Artifact, readonly string[]> = {
  bundle: ["bundle"],
  offer: ["offer", "bundle", ...ROLES],
  acceptance: ["acceptance", "offer", "bundle", ...ROLES],
  envelope: ["envelope", "offer", "bundle", ...ROLES],
  acknowledgement: ["acknowledgement", "envelope", "offer", "bundle", ...ROLES],
};

export function isAtHand(layout: LayoutName, field: string): boolean {
  if (field === "text") return layout === "sealed_payload";
  if (field === `${layout}.signature`) return false;
  if (layout === "key_proof" && field === "bundle.proof_signature") return false;
  const isSealed = layout === "envelope_header" || layout === "sealed_payload";
  if (isSealed && /^envelope\.(ciphertext|signature)$/.test(field)) return false;
  return !field.includes(".") || AT_HAND[SUBJECTS[layout]].includes(field.split(".")[0]!);
}

/** Throws what `complain` makes of the first mistake. */
export function checkPlazaLayouts(layouts: Layouts, complain: Complain): void {
  checkLayouts(layouts, VOCABULARY, complain);
  const unused = new Set(Object.keys(layouts));
  for (const name of LAYOUT_NAMES) {
    for (const { mention, path, through } of reach(layouts, name)) {
      unused.delete(String(path[0]));
      if (!mention) continue;
      if (!isAtHand(name, mention.name))
        throw complain(path, `uses ${mention.name}, which is not at hand when the ${name} is made`);
      const isOfBundle = SUBJECTS[mention.name as LayoutName] === "bundle";
      const hasBundle = SUBJECTS[name] === "bundle" || [...through, mention].some(({ argument }) => argument);
      if (isOfBundle && !hasBundle) throw complain(path, `must say whose, as in $${mention.name}(signer)`);
    }
  }
  for (const name of unused)
    throw complain([name], `is no transcript, and no layout mentions it; ${suggestion(name, LAYOUT_NAMES)}`);
  const payload = reach(layouts, "sealed_payload");
  if (payload.length > 0 && !payload.some(({ mention }) => mention?.name === "envelope_header"))
    throw complain(["sealed_payload"], "must hold the header's hash, as in $envelope_header | sha256 | hex");
}
