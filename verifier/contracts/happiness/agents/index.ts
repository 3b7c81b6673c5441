// What a report says of each agent. Only the rules contradict an export or a deletion, so their own checks are asked.
import {
  isDone,
  type AgentsHook,
  type CheckedClause,
  type Objection,
  type Occasion,
  type Outcome,
  type Statement,
} from "../../../contract.js";
import type { Topic } from "../../common/topic.js";
import { idOf, isCreate, type HappinessEvent } from "../events.js";
import { deletion } from "../rules/deletion.js";
import { judgeProvenance, reads } from "../rules/reads.js";
import { isStill, judgeCompleteness, lossIn, traversal } from "../rules/traversal.js";
import { eachCaller } from "../scopes.js";
import type { Account } from "../state/account.js";
import { Deletions, shown } from "./deletion.js";
import { servedAfterDeletion } from "./elsewhere.js";
import { Exports } from "./export.js";
import { Stock } from "./stock.js";

function clauseIn({ clauses }: Topic, id: string): CheckedClause {
  return clauses.find((clause) => clause.id === id) as CheckedClause;
}

const COMPLETE = clauseIn(traversal, "happiness.reads.complete");
const REMOVED = clauseIn(deletion, "happiness.delete.removed");
const OWN_RECORDS = clauseIn(reads, "happiness.reads.own-records");

function objection(clause: CheckedClause, outcome: Outcome | undefined, occasion: Occasion): Objection[] {
  return outcome?.kind === "breach" ? [{ clause, breach: outcome, occasion }] : [];
}

/** The rule may report a loss only at a list, so the exports are also compared by themselves. */
function* againstExports(account: Account): Generator<Objection> {
  const all = account.traversals.filter((each) => isStill(each, account));
  const exports = all.filter(({ kind }) => kind === "export");
  for (const traversals of exports.length < all.length ? [exports, all] : [all]) {
    for (const each of account.records.compare(traversals))
      if (each.kind === "export" && lossIn(each, account))
        yield* objection(COMPLETE, judgeCompleteness(each, account), each);
  }
}

function againstDeletions(account: Account, { returned }: Deletions, { deleted }: Stock): Objection[] {
  const found: Objection[] = [];
  for (const { run } of REMOVED.rules)
    run(account, (outcome, occasion) => void found.push(...objection(REMOVED, outcome, occasion)));
  // After an empty page, the rules take a record that comes back for one that was never stored.
  for (const sighting of returned.size > 0 ? account.sightings() : []) {
    if (returned.has(sighting.version) && deleted.has(sighting.version.id))
      found.push(...objection(OWN_RECORDS, judgeProvenance(sighting, account), sighting));
  }
  return found;
}

function statementOn(account: Account, breached: ReadonlySet<string>): Statement {
  const stock = new Stock(account);
  const [exports, deletions] = [new Exports(account, stock), new Deletions(account, stock)];
  const traversals = new Map(account.traversals.map((each) => [each.last as HappinessEvent, each]));
  for (const event of account.calls) {
    const whole = traversals.get(event);
    const reading = whole && stock.read(whole);
    for (const each of [exports, deletions, stock]) each.take(event, reading);
  }
  const [exported, deleted] = [exports.standing(), deletions.standing()];
  return {
    caller: account.caller,
    counts: {
      records_stored: stock.stored.size,
      records_exported: exports.served.size,
      // One that was served again is not gone, so the counts add up.
      records_deleted: stock.stored.size - stock.live.size,
      records_remaining: stock.live.size,
    },
    evidence: stock.firstProof ? [{ shows: "the first record", at: stock.firstProof.at }] : [],
    export: exported && { ...exported, objections: breached.has(COMPLETE.id) ? againstExports(account) : [] },
    deletion: deleted && {
      ...deleted,
      objections:
        breached.has(REMOVED.id) || breached.has(OWN_RECORDS.id)
          ? againstDeletions(account, deletions, stock)
          : [],
    },
  };
}

/** What one agent's pages say of others' deletions. It joins their own statements, and the worse standing decides. */
function statementsOnOthers(account: Account): Statement[] {
  return Array.from(servedAfterDeletion(account), ({ owner, deletion, page, outcome }) => ({
    caller: owner,
    counts: {},
    evidence: [],
    deletion: {
      state: "unconfirmed",
      evidence: [shown(deletion)],
      objections: objection(OWN_RECORDS, outcome, page),
    },
  }));
}

export const AGENTS: AgentsHook<Account, HappinessEvent> = {
  scope: eachCaller,
  statementsOn: (account, breached) => [statementOn(account, breached), ...statementsOnOthers(account)],
  idsIn: (event) => (isCreate(event) && isDone(event) ? [[idOf(event), event.caller]] : []),
};
