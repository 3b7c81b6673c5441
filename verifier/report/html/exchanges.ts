// The exchanges that prove a finding, and how a stateful fault came about.
import type { Evidence, Excerpt, ExchangeRef, Finding, Report } from "../../../reports/report.schema.js";
import { groupBy } from "../../base/collections.js";
import { placeKey } from "../../formats/exchange.js";
import { whereIs } from "../findings.js";
import { bodies, valueAt } from "./bodies.js";
import { el, element, type Anchor, type Content, type Markup } from "./markup.js";
import { bullets, folded, joined, link } from "./parts.js";

/** Besides those in the timeline. */
const MOST_SHOWN = 4;

export type FindExcerpt = (place: ExchangeRef) => Excerpt | undefined;

export function excerptFinder({ exchanges = [] }: Report): FindExcerpt {
  const excerpts = new Map(exchanges.map((excerpt) => [placeKey(excerpt), excerpt]));
  return (place) => excerpts.get(placeKey(place));
}

/** An exchange as one finding shows it. */
interface Step {
  readonly excerpt: Excerpt;
  readonly anchor: Anchor;
  /** Empty for one that only leads in to the proof. */
  readonly cited: readonly Evidence[];
  /** Such as "agent A", where the finding shows several. */
  readonly agent: string | undefined;
}

function isOffending({ cited }: Pick<Step, "cited">): boolean {
  return cited.some(({ offending }) => offending);
}

function letters(index: number): string {
  return (index < 26 ? "" : letters(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));
}

/** By place: the offending exchange, the other evidence, and then what leads in to it. */
function stepsOf({ evidence, timeline = [] }: Finding, number: number, find: FindExcerpt): Map<string, Step> {
  const citations = groupBy(evidence, placeKey);
  const inTimeline = timeline.flatMap((place) => find(place) ?? []);
  const offendingFirst = evidence.toSorted((a, b) => Number(!a.offending) - Number(!b.offending));
  const [first, ...rest] = new Set(offendingFirst.flatMap((place) => find(place) ?? []));
  const others = rest.filter((each, index) => index < MOST_SHOWN - 1 || inTimeline.includes(each));
  const shown = [...new Set([...(first ? [first] : []), ...others, ...inTimeline])];
  const callers = [...new Set(inTimeline.flatMap(({ caller }) => caller ?? []))];
  return new Map(
    shown.map((excerpt, index) => {
      const place = callers.length > 1 ? callers.indexOf(excerpt.caller ?? "") : -1;
      const agent = place < 0 ? undefined : `agent ${letters(place)}`;
      const cited = citations.get(placeKey(excerpt)) ?? [];
      return [placeKey(excerpt), { excerpt, anchor: `finding-${number}-${index + 1}`, cited, agent }];
    }),
  );
}

function statusOf({ status }: Excerpt): string {
  return status === undefined ? "no reply" : `HTTP\u00a0${status}`;
}

function exchangeBlock(step: Step): Markup {
  const { excerpt, anchor, cited, agent } = step;
  const { label, method, url, did, caller } = excerpt;
  const pointers = cited.flatMap(({ pointer, beside = [] }) => [pointer, ...beside]);
  const markedAt = (pointer: string, text: string | undefined): Content =>
    pointers.includes(pointer) ? el("mark", text) : text;
  const isNamedByUrl = url !== undefined && label.startsWith(`${method} /`);
  const request = url && [markedAt("/request/method", method), " ", markedAt("/request/url", url)];
  return element(
    "div",
    { class: "exchange", id: anchor },
    el(
      "p.route",
      el("b", `Exchange ${excerpt.exchange}`, isOffending(step) && ": the fault shows here"),
      " ",
      did && el("span", did),
      " ",
      el(
        "code.request",
        request ? [request, !isNamedByUrl && ` (${label})`] : markedAt("/request/url", label),
        !("document" in excerpt) && [" → ", markedAt("/response/status", statusOf(excerpt))],
      ),
      " ",
      el("code.note", whereIs(excerpt), caller && ` · from ${agent ? `${agent}, ` : ""}${caller}`),
    ),
    excerpt.provoked && el("p.note", "A probe sent this request wrong on purpose."),
    cited.length > 0 && bodies(excerpt, pointers),
  );
}

function citation(place: Evidence): Content {
  const { exchange, pointer } = place;
  return [`Exchange ${exchange}, `, el("code", whereIs(place), pointer && ` ${pointer}`)];
}

/** The member at issue, its value if that is a plain one, and the way to its excerpt. */
function atIssue({ evidence }: Finding, steps: ReadonlyMap<string, Step>): Content {
  const place = evidence.find(({ offending }) => offending);
  const step = place && steps.get(placeKey(place));
  if (!place || !step) return place && citation(place);
  const value = valueAt(step.excerpt, place.pointer);
  return [
    place.pointer ? el("code", place.pointer) : "All that is",
    value && [" is ", el("mark", el("code", value))],
    " in ",
    link(step.anchor, `exchange ${place.exchange}`),
    !value && !place.pointer.endsWith("/body") && step.excerpt.did && `: ${step.excerpt.did}`,
  ];
}

function proof({ evidence }: Finding, steps: readonly Step[]): Content {
  const blocks = steps.filter(({ cited }) => cited.length > 0);
  const others = evidence.filter((place) => !blocks.some(({ cited }) => cited.includes(place)));
  const leadIns = steps.filter((step) => !blocks.includes(step));
  return (
    evidence.length > 0 && [
      el("h3", "Evidence"),
      blocks.map(exchangeBlock),
      bullets(others.map(citation)),
      leadIns.length > 0 && folded("The timeline's other exchanges", leadIns.map(exchangeBlock)),
    ]
  );
}

/** Such as 2026-10-07. */
function dayOf(step: Step | undefined): string | undefined {
  return step?.excerpt.started?.split("T")[0];
}

function timeline(steps: readonly Step[]): Content {
  if (steps.length === 0) return undefined;
  const spansInputs = new Set(steps.map(({ excerpt }) => excerpt.input)).size > 1;
  const items = steps.map((step, index) => {
    const { excerpt, anchor, cited, agent } = step;
    const details = [
      el("code", `${excerpt.label} → ${statusOf(excerpt)}`),
      link(anchor, `exchange ${excerpt.exchange}${spansInputs ? ` of ${excerpt.input}` : ""}`),
      excerpt.duration_ms !== undefined && `${excerpt.duration_ms} ms`,
      excerpt.provoked && "wrong on purpose",
      isOffending(step) ? el("mark", "the fault shows here") : cited.length > 0 && "evidence",
    ];
    const deed = [agent, excerpt.did ?? (agent && excerpt.label)].filter(Boolean).join(": ");
    return el(
      cited.length > 0 ? "li.cited" : "li",
      el(
        "span.when",
        dayOf(step) !== dayOf(steps[index - 1]) && [dayOf(step), " "],
        excerpt.started?.split("T")[1]?.replace("Z", ""),
      ),
      el(
        "span.what",
        deed && [el("span.deed", deed), " "],
        el("span.note", joined(details.filter(Boolean), " · ")),
      ),
    );
  });
  const agents = new Map(steps.flatMap(({ agent, excerpt }) => (agent ? [[agent, excerpt.caller]] : [])));
  return [
    el("h3", "How it came about"),
    el(
      "p.note",
      "The evidence, with what the same caller or connection did just before. Times are the recorder's, in UTC.",
      agents.size > 0 && [
        " Here ",
        joined(
          [...agents].map(([agent, id]) => [agent, " is ", el("code", id)]),
          ", ",
        ),
        ".",
      ],
    ),
    el("ol.timeline", items),
  ];
}

/** `number` is the finding's place on the page. */
export function exchangesOf(
  finding: Finding,
  number: number,
  find: FindExcerpt,
): Record<"atIssue" | "timeline" | "proof", Content> {
  const steps = stepsOf(finding, number, find);
  return {
    atIssue: atIssue(finding, steps),
    timeline: timeline((finding.timeline ?? []).flatMap((place) => steps.get(placeKey(place)) ?? [])),
    proof: proof(finding, [...steps.values()]),
  };
}
