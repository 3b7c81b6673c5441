// What the plug-ins that recognise one exchange need kept of it, besides what any recording keeps.
import type { Contract, Placed } from "../../core/contract.js";
import type { Router } from "../../core/router.js";
import type { Exchange } from "../../formats/exchange.js";
import { allows, matches, RULES, treatmentOf, type Place, type Treatment } from "./allow-list.js";

const SCHEME = /^\s*(bearer|basic|token|digest|dpop)\s/i;

export class PluginNeeds {
  private constructor(
    private readonly plugins: readonly Contract[],
    private readonly exchange?: Exchange,
  ) {}

  static readonly NONE = new PluginNeeds([]);

  static of(router: Router<Placed>, exchange: Exchange | undefined): PluginNeeds {
    const plugins = exchange ? router.pluginsFor(exchange).map(({ contract }) => contract) : [];
    return new PluginNeeds(plugins, exchange);
  }

  isDocument(target: string): boolean {
    return this.plugins.some(({ allowList }) => matches(allowList.documents, target));
  }

  /** Gives a function that tells why a header of that side stays, if it does. No credential does. */
  headersOf(side: "request" | "reply"): (name: string, value: string) => "listed" | "signed" | undefined {
    const headers = side === "request" ? this.exchange?.headers : this.exchange?.reply?.headers;
    const signed = new Set(
      this.plugins
        .flatMap((plugin) => (headers && plugin.signedHeaders?.(headers)) ?? [])
        .map((name) => name.toLowerCase()),
    );
    return (written, value) => {
      const name = written.toLowerCase();
      if (RULES.credential.test(name) || SCHEME.test(value)) return undefined;
      if (this.plugins.some(({ allowList }) => matches(allowList.headers, name))) return "listed";
      return signed.has(name) && !RULES.key.test(name) && !matches(RULES.headers, name)
        ? "signed"
        : undefined;
    };
  }

  readonly treatmentOf = (place: Place, name: string, value: string): Treatment => {
    const usual = treatmentOf(place, name, value);
    if (usual === "credential") return usual;
    const lists = this.plugins.map(({ allowList }) => allowList);
    const isSecret = lists.some(({ secretMembers = [] }) => matches(secretMembers, name));
    if (isSecret && place !== "query" && value !== "" && !RULES.pseudonym.test(value)) return "credential";
    const allowances = lists.flatMap(({ parameters, members, replyMembers }) =>
      place === "query" ? parameters : place === "reply" ? [...members, ...replyMembers] : members,
    );
    return allows(allowances, name, value) ? "keep" : usual;
  };
}
