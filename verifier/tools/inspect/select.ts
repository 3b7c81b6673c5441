// Finds the exchange or document to inspect, and the traffic around it.
import { documentKindsOf, type Placed } from "../../core/contract.js";
import type { Router } from "../../core/router.js";
import type { Subject } from "../../core/step.js";
import type { CaptureItem, Input } from "../../formats/exchange.js";
import { inputError } from "../../formats/input-error.js";
import { CONTRACTS } from "../../contracts/index.js";

export type AnyRouter<Settings> = Router<Placed<Settings>>;

/** Without a number, the input's only item. */
export async function itemAt(input: Input, wanted: number | undefined): Promise<CaptureItem> {
  const batches = input.read();
  let found: CaptureItem | undefined;
  let next = await batches.next();
  for (; !next.done; next = await batches.next())
    found ??= next.value.find(({ at }) => at.exchange === (wanted ?? 1));

  const { entries, cutShort } = next.value;
  const refuse = (cause: string): Error => inputError(input.name, undefined, cause, "usage");
  if (entries === 0) throw refuse("holds no exchange");
  if (wanted === undefined && entries > 1)
    throw refuse(
      `holds ${entries} exchanges; choose one with --exchange N, as an audit's findings number them`,
    );
  if (found) return found;
  if (wanted !== undefined && wanted > entries)
    throw refuse(
      `has no exchange ${wanted}; ${cutShort ? "it is cut short after" : "its last is"} ${entries}`,
    );
  throw refuse(`exchange ${wanted ?? 1} is no HTTP request with a usable URL, method and time`);
}

export function routeItem<Settings>(
  router: AnyRouter<Settings>,
  item: CaptureItem,
  declaredKind: string | undefined,
): { entry: Placed<Settings>; subject: Subject } | undefined {
  if (item.type === "exchange") {
    const match = router.route(item);
    return match && { entry: match.entry, subject: match.exchange };
  }
  const routed = router.routeDocument(item, declaredKind);
  return routed && { entry: routed.entry, subject: { ...item, kind: routed.kind } };
}

export function unmatchedError(name: string, item: CaptureItem, [familiar]: readonly string[]): Error {
  const flag = familiar && `--origin ${familiar}`;
  const cause =
    item.type === "document"
      ? `is one JSON document with no known marker; name its kind with --as KIND: ${documentKindsOf(CONTRACTS).join(", ")}`
      : `exchange ${item.at.exchange} ${flag ? `is at another origin; add ${flag}` : "belongs to no contract"}`;
  return inputError(name, undefined, cause, "usage");
}

/** State is kept per origin, as in an audit. A document names none, so it goes with any. */
export function sharesOrigin(one: CaptureItem, other: CaptureItem): boolean {
  return one.type === "document" || other.type === "document" || one.origin === other.origin;
}
