import { recordedOptions, settingsOf, type AuditOptions } from "../../audit-options.js";
import { ROOM, Scratch } from "../../base/scratch.js";
import { present, type Cause } from "../../core/findings.js";
import { Judge, type Brief } from "../../core/judge.js";
import { wantsSecondLook } from "../../core/pipeline.js";
import { loadProvider } from "../../crypto/providers.js";
import type { Exchange } from "../../formats/exchange.js";
import { doubtsOf, gradeOf } from "../../report/findings.js";

const UNAUTHORIZED = 401;

/** False if the exchange is no contract's. */
async function show(judge: Judge, exchange: Exchange): Promise<boolean> {
  const matches = judge.router.routeAll(exchange);
  if (matches.length > 0) judge.take(matches);
  await judge.ahead.finish();
  return matches.length > 0;
}

/** One line, in the words of the report that will follow. */
export function describeCause(cause: Cause): string {
  const nowhere = { input: "", exchange: 0, line: 0, pointer: "" };
  const finding = present(cause, () => nowhere, [], undefined);
  const { party, clause, message } = finding;
  const doubts = doubtsOf(finding).map(([label, texts]) => ` [${label}] ${texts.join(" ")}`);
  return `exchange ${cause.first.at.exchange}: ${party} ${gradeOf(finding)} ${clause}: ${message}${doubts.join("")}`;
}

/** An audit's first pass, fed one exchange at a time. History rules wait, since a later exchange may excuse what they find. */
export class Watch {
  private readonly whole: Judge;
  private readonly told = new Set<string>();
  /** A redirect carries one path's signature to another, so a refusal then proves nothing alone. */
  private sawRedirect = false;

  private constructor(
    private readonly brief: Brief,
    private readonly party: AuditOptions["party"],
  ) {
    this.whole = new Judge(brief);
  }

  static async open(options: Omit<AuditOptions, "inputs">): Promise<Watch> {
    const { contracts, settings } = await settingsOf(options);
    const recorded = recordedOptions({ ...options, inputs: ["recording"] }, contracts);
    const crypto = await loadProvider(recorded.engine);
    // It needs no file, which nobody would close.
    const scratch = new Scratch({ ...ROOM, bytes: Infinity });
    return new Watch({ contracts, settings, crypto, scratch, options: recorded }, recorded.party);
  }

  get hasPlugins(): boolean {
    return this.brief.contracts.some(({ isPlugin }) => isPlugin);
  }

  get router(): Judge["router"] {
    return this.whole.router;
  }

  /** The violations and warnings that this exchange is the first to show. One call at a time, in file order. */
  async judge(exchange: Exchange): Promise<Cause[]> {
    const status = exchange.reply?.status ?? 0;
    this.sawRedirect ||= status >= 300 && status < 400 && status !== 304;
    if (!(await show(this.whole, exchange))) return [];
    const { causes } = this.whole.ledger.weigh();
    if (status === UNAUTHORIZED && !this.sawRedirect) causes.push(...(await this.refusal(exchange)));

    const fresh: Cause[] = [];
    for (const cause of causes) {
      const { clause, party, level, isUnproven, first } = cause;
      const key = [clause.id, party, level, isUnproven, first.breach.message].join("\n");
      if (this.told.has(key) || level === "advisory" || (this.party ?? party) !== party) continue;
      this.told.add(key);
      if (first.breach.confirm?.(await loadProvider("reference")) !== false) fresh.push(cause);
    }
    return fresh;
  }

  /** Signature rules may be history rules, yet a refusal needs no history. So it gets an audit of its own. */
  private async refusal(exchange: Exchange): Promise<Cause[]> {
    const options = { ...this.brief.options, coverage: "sampled" as const };
    const alone = new Judge({ ...this.brief, options }, this.router.found);
    await show(alone, exchange);
    alone.finishReading();
    for (const { entry, exchange: own } of alone.router.routeAll(exchange))
      if (wantsSecondLook(entry)) entry.contract.secondLook?.(own, entry.audit);
    alone.judgeHistories();
    return alone.ledger
      .weigh()
      .causes.filter(({ clause, level }) => clause.verifiesSignatures && level === "violation");
  }
}
