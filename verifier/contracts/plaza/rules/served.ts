// A bundle or an envelope that a reply holds shows what the relay stored, even when its upload is out of sight.
import type { Flaw } from "../../../core/input-rule.js";
import { breach } from "../../../core/legacy/outcome.js";
import type { Occasion, Rule } from "../../../core/rule.js";
import type { JsonObject, Member } from "../../../core/reading/members.js";
import { eachCall } from "../scopes.js";
import type { Call } from "../wire/call.js";
import { idOf } from "../wire/shapes.js";

export type Artifact = "bundle" | "envelope";

interface Served {
  readonly member: Member;
  readonly content: string | undefined;
}

/** A flaw in the contract's own members was already found when the relay took them. */
function wasJudged({ member, content }: Served, kind: Artifact, call: Call): boolean {
  const id = idOf((member.value as JsonObject)[kind === "bundle" ? "key_id" : "message_id"]);
  return id !== undefined && content !== undefined && call.wasUploaded?.(id, content) === true;
}

/**
 * Only the relay is blamed, since it may have made the flaw. A sound copy proves no guard, so it is no pass.
 * Passing on a secret (`isDisclosure`) is a harm of its own, whatever was uploaded.
 */
export function servedRule(
  kind: Artifact,
  inspect: (member: Member<JsonObject>, call: Call) => Flaw | undefined,
  { isDisclosure = false } = {},
): Rule {
  function flawed(call: Call): (Occasion & { readonly flaw: Flaw })[] | undefined {
    const all = kind === "bundle" ? call.servedBundles : call.page?.deliveries;
    if (!all?.length) return undefined;
    const flaws = [];
    for (const served of all) {
      // The echo of a published bundle is judged as its acceptance.
      if (call.sentBundle && served.content === call.sentBundle.content) continue;
      if (!isDisclosure && wasJudged(served, kind, call)) continue;
      const flaw = inspect(served.member as Member<JsonObject>, call);
      // It is one finding, whoever read it.
      if (flaw) flaws.push({ at: call.at, caller: undefined, flaw });
    }
    return flaws;
  }
  return eachCall.each("server", flawed, ({ flaw }) =>
    breach(!flaw.inferred, { ...flaw, message: `The relay served ${flaw.what}.` }),
  );
}
