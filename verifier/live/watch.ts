import type { Party } from "../audit/clause.js";
import { clausesOf, originsOf, type AuditContext, type Session } from "../audit/contract.js";
import type { Cause } from "../audit/findings.js";
import { Ledger } from "../audit/ledger.js";
import { Router, type Routed } from "../audit/router.js";
import { recordedOptions, settingsOf, type AuditOptions } from "../audit-options.js";
import type { Exchange } from "../capture/exchange.js";
import { CONTRACTS } from "../contracts/index.js";
import type { Settings } from "../contracts/settings.js";
import { loadProvider } from "../crypto/providers.js";

const UNAUTHORIZED = 401;

type Watcher = Routed<Settings> & { readonly session: Session };

/** An audit's first pass, fed one exchange at a time. History rules wait, since a later exchange may excuse what they find. */
export class Watch {
  readonly router: Router<Settings, Watcher>;
  private readonly told = new Set<string>();
  /** A redirect carries one path's signature to another, so a refusal then proves nothing alone. */
  private sawRedirect = false;

  private constructor(
    private readonly context: AuditContext,
    private readonly settings: Settings,
    private readonly options: { readonly origins: string[]; readonly party?: Party },
  ) {
    this.router = new Router(
      CONTRACTS.map((contract) => ({
        contract,
        origins: originsOf(contract, settings, options.origins),
        session: contract.open(context, settings),
      })),
    );
  }

  static async open(options: Omit<AuditOptions, "inputs">): Promise<Watch> {
    const recorded = recordedOptions({ ...options, inputs: ["recording"] });
    const { coverage, engine } = recorded;
    const settings = await settingsOf(options);
    const ledger = new Ledger(clausesOf(CONTRACTS), coverage);
    const context = { ledger, crypto: await loadProvider(engine), coverage, at: undefined };
    return new Watch(context, settings, recorded);
  }

  /** The violations and warnings that this exchange is the first to show. One call at a time, in file order. */
  async judge(exchange: Exchange): Promise<Cause[]> {
    const status = exchange.reply?.status ?? 0;
    this.sawRedirect ||= status >= 300 && status < 400 && status !== 304;
    const watcher = this.router.route(exchange);
    if (!watcher) return [];
    (await watcher.session.prepare(exchange))();
    const causes = this.context.ledger.findings.sorted();
    if (status === UNAUTHORIZED && !this.sawRedirect) causes.push(...(await this.refusal(watcher, exchange)));

    const fresh: Cause[] = [];
    for (const cause of causes) {
      const { clause, party, level, first } = cause;
      const key = [clause.id, party, level, first.breach.message].join("\n");
      if (this.told.has(key) || level === "advisory" || (this.options.party ?? party) !== party) continue;
      this.told.add(key);
      if (first.breach.confirm?.(await loadProvider("reference")) !== false) fresh.push(cause);
    }
    return fresh;
  }

  /** Signature rules may be history rules, yet a refusal needs no history. So it gets an audit of its own. */
  private async refusal({ contract }: Watcher, exchange: Exchange): Promise<Cause[]> {
    const ledger = new Ledger(clausesOf([contract]), "sampled");
    const session = contract.open({ ...this.context, ledger, coverage: "sampled" }, this.settings);
    (await session.prepare(exchange))();
    session.conclude();
    return ledger.findings
      .sorted()
      .filter(({ clause, level }) => clause.verifiesSignatures && level === "violation");
  }
}
