// The exchanges that prove a finding, and how a stateful fault came about.
import type { Evidence, Excerpt, ExchangeRef, Finding, Report } from "../../../reports/report.schema.js";
import { groupBy } from "../../base/collections.js";
import { whereIs } from "../findings.js";
import { el, element, NEWLINE, type Content, type Markup } from "./markup.js";
import { bullets, joined } from "./parts.js";

const INDENT = "  ";

function isNested(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/** The longest part of a pointer that the excerpt holds. Its names are plain, so none needs RFC 6901's escapes. */
function reach(root: unknown, pointer: string): string {
  let [value, reached] = [root, ""];
  for (const name of pointer.split("/").slice(1)) {
    if (!isNested(value) || !Object.hasOwn(value, name)) break;
    [value, reached] = [value[name], `${reached}/${name}`];
  }
  return reached;
}

function scalar(value: unknown): Content {
  const isWithheld = typeof value === "string" && /^‹.*›$/.test(value);
  return isWithheld ? el("i", value) : JSON.stringify(value);
}

/** A redacted body as indented JSON, with the members at issue marked. */
function bodyOf(root: unknown, pointers: readonly string[]): Markup {
  const marked = new Set(pointers.map((pointer) => reach(root, pointer)));

  function member(label: string, value: unknown, pointer: string, indent: string): Content {
    const [open, close] = Array.isArray(value) ? "[]" : "{}";
    const inner = Object.entries(isNested(value) ? value : {}).map(([name, each]) =>
      member(
        Array.isArray(value) ? "" : `${JSON.stringify(name)}: `,
        each,
        `${pointer}/${name}`,
        indent + INDENT,
      ),
    );
    const nested = [
      open,
      inner.length > 0 && [NEWLINE, joined(inner, [",", NEWLINE]), NEWLINE, indent],
      close,
    ];
    const text = [label, isNested(value) ? nested : scalar(value)];
    return [indent, pointer && marked.has(pointer) ? el("mark", text) : text];
  }

  return el(marked.has("") ? "pre.whole" : "pre", member("", root, "", ""));
}

const MOST_SHOWN = 4;

const BODIES = [
  { member: "request", title: "Request body", base: /^\/request\/body(?=\/|$)/ },
  { member: "response", title: "Reply body", base: /^\/response\/body(?=\/|$)/ },
  { member: "document", title: "Document", base: /^(\/(request|response)\/body(?=\/|$))?/ },
] as const;

export type FindExcerpt = (place: ExchangeRef) => Excerpt | undefined;

function placeKey({ input, exchange }: ExchangeRef): string {
  return `${exchange} ${input}`;
}

export function excerptFinder({ exchanges = [] }: Report): FindExcerpt {
  const excerpts = new Map(exchanges.map((excerpt) => [placeKey(excerpt), excerpt]));
  return (place) => excerpts.get(placeKey(place));
}

function statusOf({ status }: Excerpt): string {
  return status === undefined ? "no reply" : `HTTP\u00a0${status}`;
}

/** A body that nothing points into starts folded. */
function bodies(excerpt: Excerpt, pointers: readonly string[]): Content {
  return BODIES.map(({ member, title, base }) => {
    const value = excerpt[member];
    if (value === undefined) return undefined;
    const within = pointers.filter((each) => base.test(each)).map((each) => each.replace(base, ""));
    const isBeyond = within.some((pointer) => reach(value, pointer) !== pointer);
    const remark = isBeyond
      ? "the member at issue is absent or withheld, so what would hold it is marked"
      : within.includes("") && "at issue as a whole";
    return element(
      "details",
      { class: "fold", open: within.length > 0 || member === "document" },
      el("summary", title, remark && `: ${remark}`),
      bodyOf(value, within),
    );
  });
}

function exchangeBlock(excerpt: Excerpt, cited: readonly Evidence[]): Markup {
  const pointers = cited.map(({ pointer }) => pointer).filter(Boolean);
  const markedAt = (pointer: string, text: string): Content =>
    pointers.includes(pointer) ? el("mark", text) : text;
  const isHeader = pointers.some((pointer) => /^\/(request|response)\/headers/.test(pointer));
  return el(
    "div.exchange",
    el(
      "p.route",
      el("b", `Exchange ${excerpt.exchange}`),
      " ",
      el(
        "code",
        markedAt("/request/url", excerpt.label),
        !("document" in excerpt) && [" → ", markedAt("/response/status", statusOf(excerpt))],
      ),
      " ",
      el("code.note", whereIs(excerpt), excerpt.caller && ` · from ${excerpt.caller}`),
    ),
    excerpt.provoked && el("p.note", "A probe sent this request wrong on purpose."),
    pointers.length > 0 &&
      el(
        "p",
        "At issue: ",
        joined(
          pointers.map((pointer) => el("mark", el("code", pointer))),
          ", ",
        ),
        isHeader && el("span.note", " (a report keeps no headers: see the capture)"),
      ),
    bodies(excerpt, pointers),
  );
}

function citation(place: Evidence): Content {
  const { exchange, pointer } = place;
  return [`Exchange ${exchange}, `, el("code", whereIs(place), pointer && ` ${pointer}`)];
}

/** The first few exchanges in full, and the places of the others. */
export function proof(evidence: readonly Evidence[], find: FindExcerpt): Content {
  const blocks: Markup[] = [];
  const others: Evidence[] = [];
  for (const cited of groupBy(evidence, placeKey).values()) {
    const excerpt = blocks.length < MOST_SHOWN && cited[0] && find(cited[0]);
    if (excerpt) blocks.push(exchangeBlock(excerpt, cited));
    else others.push(...cited);
  }
  return evidence.length > 0 && [el("h3", "Evidence"), blocks, bullets(others.map(citation))];
}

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
