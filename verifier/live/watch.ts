import type { Finding } from "../../reports/report.schema.js";
import { recordedOptions, type AuditOptions } from "../audit-options.js";
import type { Session } from "../audit/contract.js";
import { declaredOrigins } from "../audit/engine.js";
import type { Cause } from "../audit/findings.js";
import { Ledger } from "../audit/ledger.js";
import { Router, type Routed } from "../audit/router.js";
import type { Exchange } from "../capture/exchange.js";
import { CONTRACTS } from "../contracts/index.js";
import type { Settings } from "../contracts/settings.js";
import { loadProvider } from "../crypto/providers.js";
import { loadKeys } from "../settings/keys.js";
import { loadProfile } from "../settings/profile.js";

type Watcher = Routed<Settings> & { readonly session: Session };

/**
 * An audit's first pass, fed one exchange at a time. It runs no history rule, since a later exchange
 * could excuse what such a rule finds. So whatever it tells is in the final report too.
 */
export class Watch {
  private readonly told = new Set<Cause>();

  private constructor(
    readonly router: Router<Settings, Watcher>,
    private readonly ledger: Ledger,
    private readonly party: Finding["party"] | undefined,
  ) {}

  static async open(options: Omit<AuditOptions, "inputs">): Promise<Watch> {
    const recorded = recordedOptions({ ...options, inputs: ["recording"] });
    const { coverage, engine, party } = recorded;
    const settings: Settings = {
      keys: await loadKeys(options.keys, options.seed),
      profile: options.profile === undefined ? {} : (await loadProfile(options.profile)).profile,
    };
    const clauses = CONTRACTS.flatMap(({ topics }) => topics.flatMap((topic) => topic.clauses));
    const ledger = new Ledger(clauses, coverage);
    const context = { ledger, crypto: await loadProvider(engine), coverage, at: undefined };
    const watchers = CONTRACTS.map((contract) => ({
      contract,
      origins: new Set([...contract.origins(settings), ...declaredOrigins(contract.name, recorded)]),
      session: contract.open(context, settings),
    }));
    return new Watch(new Router(watchers), ledger, party);
  }

  /** The violations and warnings that this exchange is the first to show. One call at a time, in file order. */
  async judge(exchange: Exchange): Promise<Cause[]> {
    (await this.router.route(exchange)?.session.prepare(exchange))?.();
    const fresh: Cause[] = [];
    for (const cause of this.ledger.findings.sorted()) {
      if (this.told.has(cause)) continue;
      this.told.add(cause);
      if (cause.level === "advisory" || (this.party ?? cause.party) !== cause.party) continue;
      if (cause.first.breach.confirm?.(await loadProvider("reference")) !== false) fresh.push(cause);
    }
    return fresh;
  }
}
