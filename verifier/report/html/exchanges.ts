// The exchanges that prove a finding.
import type { Evidence, ExchangeRef, Excerpt, Report } from "../../../reports/report.schema.js";
import { groupBy } from "../../core/collections.js";
import { bodyOf, reach } from "./body.js";
import { el, element, type Content, type Markup } from "./markup.js";
import { bullets, joined } from "./parts.js";

const MOST_SHOWN = 4;

const BODIES = [
  { member: "request", title: "Request body", base: /^\/request\/body(?=\/|$)/ },
  { member: "response", title: "Reply body", base: /^\/response\/body(?=\/|$)/ },
  { member: "document", title: "Document", base: /^(\/(request|response)\/body(?=\/|$))?/ },
] as const;

export type FindExcerpt = (place: ExchangeRef) => Excerpt | undefined;

export function placeKey({ input, exchange }: ExchangeRef): string {
  return `${exchange} ${input}`;
}

export function excerptFinder({ exchanges = [] }: Report): FindExcerpt {
  const excerpts = new Map(exchanges.map((excerpt) => [placeKey(excerpt), excerpt]));
  return (place) => excerpts.get(placeKey(place));
}

export function statusOf({ status }: Excerpt): string {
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
      el("code.note", `${excerpt.input}:${excerpt.line}`, excerpt.caller && ` · from ${excerpt.caller}`),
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

function citation({ input, line, exchange, pointer }: Evidence): Content {
  return [`Exchange ${exchange}, `, el("code", `${input}:${line}`, pointer && ` ${pointer}`)];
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
