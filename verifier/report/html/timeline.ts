// How a stateful fault came about.
import type { Excerpt, Finding } from "../../../reports/report.schema.js";
import { placeKey, statusOf, type FindExcerpt } from "./exchanges.js";
import { el, type Content } from "./markup.js";
import { joined } from "./parts.js";

/** Such as 2026-10-07. */
function dayOf(step: Excerpt | undefined): string | undefined {
  return step?.started?.split("T")[0];
}

function varies(steps: readonly Excerpt[], member: "input" | "caller"): boolean {
  return new Set(steps.map((step) => step[member])).size > 1;
}

export function timeline({ timeline: places = [], evidence }: Finding, find: FindExcerpt): Content {
  const steps = places.flatMap((place) => find(place) ?? []);
  if (steps.length === 0) return undefined;
  const cited = new Set(evidence.map(placeKey));
  const offending = new Set(evidence.filter((each) => each.offending).map(placeKey));
  const items = steps.map((step, index) => {
    const isCited = cited.has(placeKey(step));
    const details = [
      offending.has(placeKey(step)) ? "the fault shows here" : isCited && "evidence",
      `exchange ${step.exchange}${varies(steps, "input") ? ` of ${step.input}` : ""}`,
      step.duration_ms !== undefined && `${step.duration_ms} ms`,
      varies(steps, "caller") && step.caller,
      step.provoked && "wrong on purpose",
    ];
    return el(
      isCited ? "li.cited" : "li",
      el(
        "span.when",
        dayOf(step) !== dayOf(steps[index - 1]) && [dayOf(step), " "],
        step.started?.split("T")[1]?.replace("Z", ""),
      ),
      el(
        "span.what",
        el("code", `${step.label} → ${statusOf(step)}`),
        " ",
        el("span.note", joined(details.filter(Boolean), " · ")),
      ),
    );
  });
  return [
    el("h3", "How it came about"),
    el(
      "p.note",
      "The evidence, with what the same caller or connection did just before. Times are the recorder's, in UTC.",
    ),
    el("ol.timeline", items),
  ];
}
