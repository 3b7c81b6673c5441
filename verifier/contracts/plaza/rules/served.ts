// A bundle or an envelope that a reply holds shows what the relay stored, even when its upload is out of sight.
import type { Flaw } from "../../../audit/input-rule.js";
import { breach } from "../../../audit/outcome.js";
import type { Occasion, Rule } from "../../../audit/rule.js";
import type { JsonObject, Member } from "../../reading/members.js";
import { eachCall } from "../scopes.js";
import type { Call } from "../wire/call.js";

export type Artifact = "bundle" | "envelope";

function servedIn(call: Call, kind: Artifact): Member<JsonObject>[] {
  if (kind === "envelope") return call.page?.deliveries.map(({ member }) => member) ?? [];
  // The echo of a published bundle is judged as its acceptance.
  return call.servedBundles.flatMap(({ member, content }) =>
    content === call.sentBundle?.content ? [] : (member as Member<JsonObject>),
  );
}

/** Only the relay is blamed, since it may have made the flaw. A sound copy proves no guard, so it is no pass. */
export function servedRule(
  kind: Artifact,
  inspect: (member: Member<JsonObject>, call: Call) => Flaw | undefined,
): Rule {
  const flawed = (call: Call): (Occasion & { readonly flaw: Flaw })[] =>
    servedIn(call, kind).flatMap((member) => {
      const flaw = inspect(member, call);
      // It is one finding, whoever read it.
      return flaw ? { at: call.at, caller: undefined, flaw } : [];
    });
  return eachCall.each("server", flawed, ({ flaw }) =>
    breach(!flaw.inferred, { ...flaw, message: `The relay served ${flaw.what}.` }),
  );
}
