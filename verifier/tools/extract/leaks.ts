// Which secrets an extract still holds. A finding may instead rest on a pseudonym, which gives nothing away.
import type { Finding, Report } from "../../../reports/report.schema.js";
import { isChecked } from "../../core/clause.js";
import { clausesOf } from "../../core/contract.js";
import type { AuditOptions } from "../../audit-options.js";
import { auditOpened } from "../../audit.js";
import type { Body, CaptureItem, Input } from "../../formats/exchange.js";
import { withInputs } from "../../formats/input.js";
import { CONTRACTS } from "../../contracts/index.js";
import { PREFIX, TAGGED_PREFIX } from "../../core/reading/pseudonym-tags.js";

const DISCLOSURES = new Set(
  clausesOf(CONTRACTS).flatMap((clause) => (isChecked(clause) && clause.discloses ? clause.id : [])),
);
const NAME_OF_PSEUDONYM = new RegExp(String.raw`"\w+"(?=\s*:\s*"${PREFIX}[0-9a-f]* ?")`, "g");

function disclosuresIn({ findings }: Report): Finding[] {
  return findings.filter(({ clause }) => DISCLOSURES.has(clause));
}

/** Takes away the two things by which a rule knows a replaced secret: its tag, and its member's name. */
function blinded(item: CaptureItem): CaptureItem {
  if (item.type === "document") return item;
  const untagged = (text: string): string => text.replaceAll(TAGGED_PREFIX, `${PREFIX}0`);
  const inBody = (body: Body): Body => ({
    ...body,
    text: untagged(body.text).replace(NAME_OF_PSEUDONYM, '"_"'),
  });
  return {
    ...item,
    path: untagged(item.path),
    query: untagged(item.query),
    headers: new Map([...item.headers].map(([name, value]) => [name, untagged(value)])),
    body: inBody(item.body),
    ...(item.reply && { reply: { ...item.reply, body: inBody(item.reply.body) } }),
  };
}

function blindedInput(input: Input): Input {
  return {
    name: input.name,
    close: () => input.close(),
    async *read() {
      const batches = input.read();
      for (;;) {
        const next = await batches.next();
        if (next.done) return next.value;
        yield next.value.map(blinded);
      }
    },
  };
}

/** `report` is the audit of the extract at `path`. */
export async function leaksIn(
  path: string,
  report: Report,
  options: Omit<AuditOptions, "inputs">,
): Promise<Finding[]> {
  if (disclosuresIn(report).length === 0) return [];
  return disclosuresIn(await withInputs([path], (inputs) => auditOpened(inputs.map(blindedInput), options)));
}
