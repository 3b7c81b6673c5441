// A deleted record that is served to another caller is not gone, whatever its owner's own reads show.
import { oncePer } from "../../../base/collections.js";
import {
  breach,
  derived,
  EXACT_BYTES,
  isDone,
  mayHaveLanded,
  type Claim,
  type Outcome,
} from "../../../contract.js";
import { isAddress } from "../constructions/address.js";
import {
  idOf,
  isCreate,
  isDelete,
  type DeleteEvent,
  type Foreign,
  type HappinessEvent,
  type PageEvent,
} from "../events.js";
import { judgeProvenance } from "../rules/reads.js";
import type { Account } from "../state/account.js";
import { isExact } from "../state/records.js";

interface Stray extends Foreign {
  readonly page: PageEvent;
  /** That the record is its owner's. */
  readonly given: Claim;
}

const deletionsAmong = oncePer((calls: readonly HappinessEvent[]) => calls.filter(isDelete).filter(isDone));

function* straysOf(account: Account): Generator<Stray> {
  for (const page of account.pages) {
    for (const each of page.foreign ?? [])
      yield { ...each, page, given: isAddress(each.owner) ? derived(true) : EXACT_BYTES };
  }
  for (const sighting of account.sightings()) {
    const outcome = judgeProvenance(sighting, account);
    if (outcome?.kind !== "breach") continue;
    const owner = (outcome.alongside?.[0] as HappinessEvent | undefined)?.caller;
    const { version, page } = sighting;
    if (owner) yield { ...version, owner, page, given: derived(true, ...(outcome.given ?? [])) };
  }
}

/** For each other caller, the first of its deleted records that this one was served. */
export function* servedAfterDeletion(
  account: Account,
): Generator<{ owner: string; deletion: DeleteEvent; page: PageEvent; outcome: Outcome }> {
  const { history, neighbours } = account;
  const told = new Set<string>();
  for (const { owner, id, receivedAt, page, given } of straysOf(account)) {
    const calls = neighbours.get(owner);
    if (!calls || told.has(owner)) continue;
    const deletion = deletionsAmong(calls).findLast(
      (each) => (each.id ?? id) === id && history.before(each, page),
    );
    if (!deletion) continue;
    const creates = calls.filter(isCreate).filter((each) => mayHaveLanded(each) && (idOf(each) ?? id) === id);
    const notStoredAgain = history.none(creates, { callers: [owner], from: deletion, to: page });
    if (!notStoredAgain) continue;
    // Storing it again, unrecorded, would have given it another time of receipt.
    const isSame = isExact(receivedAt) && creates.some(({ version }) => version?.receivedAt === receivedAt);
    const outcome = breach({
      message: "A record was served to another caller after its deletion.",
      isSurplus: true,
      given: [given, history.before(deletion, page), !isSame && notStoredAgain],
    });
    told.add(owner);
    yield { owner, deletion, page, outcome };
  }
}
