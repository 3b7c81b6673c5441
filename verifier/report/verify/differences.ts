// Says where two reports, or two gates, part.
import { isDeepStrictEqual } from "node:util";
import type { Report } from "../../../reports/report.schema.js";
import { groupBy } from "../../base/collections.js";
import { isObject } from "../../base/members.js";

export interface Difference {
  /** Such as `outcome`, `gate/passed`, or a finding's description and then the member. */
  readonly where: string;
  /** Undefined when only the other side has it. */
  readonly signed: unknown;
  readonly reproduced: unknown;
}

export function differences(where: string, signed: unknown, reproduced: unknown): Difference[] {
  if (isDeepStrictEqual(signed, reproduced)) return [];
  if (Array.isArray(signed) && Array.isArray(reproduced))
    return differences(where, { ...signed }, { ...reproduced });
  if (!isObject(signed) || !isObject(reproduced)) return [{ where, signed, reproduced }];
  return [...new Set([...Object.keys(signed), ...Object.keys(reproduced)])].flatMap((name) =>
    differences(where ? `${where}/${name}` : name, signed[name], reproduced[name]),
  );
}

/** Pairs the items by name, so that one missing item is one difference. */
function listDifferences<Item>(
  list: string,
  signed: readonly Item[] = [],
  reproduced: readonly Item[] = [],
  nameOf: (item: Item) => string,
): Difference[] {
  const unpaired = groupBy(reproduced, nameOf);
  const found = signed.flatMap((item) =>
    differences(nameOf(item), item, unpaired.get(nameOf(item))?.shift()),
  );
  for (const item of [...unpaired.values()].flat())
    found.push({ where: nameOf(item), signed: undefined, reproduced: item });
  return found.length > 0
    ? found
    : differences(`order of ${list}`, signed.map(nameOf), reproduced.map(nameOf));
}

export function reportDifferences(signed: Report, reproduced: Report): Difference[] {
  const rest = (report: Report): object => ({
    ...report,
    findings: [],
    clauses: [],
    exchanges: [],
    agents: [],
  });
  return [
    ...listDifferences("findings", signed.findings, reproduced.findings, (finding) => {
      const { party, level, clause, evidence } = finding;
      const place = evidence[0] ? ` at exchange ${evidence[0].exchange} of ${evidence[0].input}` : "";
      return `the ${party}'s ${level} under ${clause}${place}`;
    }),
    ...differences("", rest(signed), rest(reproduced)),
    ...listDifferences(
      "clauses",
      signed.clauses,
      reproduced.clauses,
      ({ id, party }) => `the ${party}'s row for ${id}`,
    ),
    ...listDifferences(
      "agents",
      signed.agents,
      reproduced.agents,
      ({ caller }) => `the statement for ${caller}`,
    ),
    ...listDifferences(
      "excerpts",
      signed.exchanges,
      reproduced.exchanges,
      ({ input, exchange }) => `the excerpt of exchange ${exchange} of ${input}`,
    ),
  ];
}
