// What `extract` prints.
import { counted, firstFew } from "../../base/words.js";
import { bullet, page, paragraph, type Paint } from "../../report/text/layout.js";
import { describeSigned } from "../record/pseudonyms.js";
import type { Extraction } from "./index.js";

const MOST_LISTED = 10;

/** A path stays whole, and the prose after it wraps. */
function about(path: string, prose: string): string[] {
  return paragraph([path, ...prose.split(" ")]);
}

export function holdsSecrets({ leaks, keptUnderSignature }: Extraction): boolean {
  return leaks.length + keptUnderSignature > 0;
}

function secretsSection({ leaks, keptUnderSignature }: Extraction, path: string, paint: Paint): string[] {
  const places = leaks.map(({ message, clause, evidence }) => {
    const exchanges = firstFew([...new Set(evidence.map(({ exchange }) => String(exchange)))], MOST_LISTED);
    return `${message} (${clause}, exchange ${exchanges.join(", ")})`;
  });
  if (keptUnderSignature > 0)
    places.push(`Exchanges with what looks like a credential under a signature: ${keptUnderSignature}.`);
  return [
    paint("red", "NOT SAFE TO HAND OVER"),
    ...about(
      path,
      "still holds secrets, because taking them out would change what an audit finds. Replace any key or token among them before you share it.",
    ),
    ...firstFew(places, MOST_LISTED).flatMap(bullet),
  ];
}

export function describeExtraction(result: Extraction, path: string, paint: Paint): string {
  const { entries, kept, hints, incomplete, changed, searchedWithKeys } = result;
  if (kept === 0)
    return page([
      [
        paint("yellow", "NOTHING EXTRACTED"),
        ...paragraph("Nothing in the inputs matched a contract, so no file was written."),
        ...hints.flatMap(bullet),
      ],
    ]);

  const remarks = [
    changed.length === 0
      ? "An audit of it gives the same verdicts as one of the inputs, though a pseudonym may leave a clause about secrets open."
      : `An audit of it differs from one of the inputs, as when a secret was leaked inside a longer value that got a pseudonym: ${changed.join(", ")}.`,
    ...incomplete.map(
      (name) =>
        `${name} is cut short, has unreadable entries or may lack requests. The extract records that, so its audit cannot be clean either.`,
    ),
    ...(searchedWithKeys
      ? []
      : [
          "A seed, key or private text that a client leaked may be in it unnoticed: --keys FILE searches for them.",
        ]),
    ...hints,
    ...describeSigned(result),
  ];
  return page([
    holdsSecrets(result) ? secretsSection(result, path, paint) : [],
    [
      paint("bold", "EXTRACTED"),
      ...about(
        path,
        `holds ${kept} of ${counted(entries, "entry", "entries")}, with pseudonyms for the values that an audit does not need.`,
      ),
      ...remarks.flatMap(bullet),
    ],
  ]);
}
