// Most lawful captures draw several advisories, so they get their names alone.
import type { Finding } from "../../../reports/report.schema.js";
import { groupBy } from "../../core/collections.js";
import { paragraph, type Paint } from "./layout.js";

/** One section for each contract, under the command that explains its advisories. */
export function advisorySections(findings: readonly Finding[], paint: Paint): string[][] {
  const ids = new Set(findings.filter(({ level }) => level === "advisory").map(({ clause }) => clause));
  return [...groupBy(ids, (id) => id.slice(0, id.lastIndexOf(".")))].map(([topic, own]) => [
    `${paint("bold", "Advisories")} (for remedies: ${paint("cyan", `wireproof explain ${topic}`)})`,
    ...paragraph(own.map((id) => id.slice(topic.length + 1)).join(", ")),
  ]);
}
