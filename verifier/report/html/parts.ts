// Small pieces that several sections share.
import type { Verdict } from "../../../reports/report.schema.js";
import { capitalised } from "../../base/words.js";
import { el, element, NEWLINE, type Anchor, type Content, type Markup } from "./markup.js";

/** In the order of the picture and its key. */
export const VERDICTS: Record<Verdict, { readonly word: string; readonly meaning: string }> = {
  fail: { word: "Failed", meaning: "a violation is proven" },
  pass: { word: "Passed", meaning: "kept wherever it could be decided" },
  inconclusive: { word: "Inconclusive", meaning: "it came up, and could not be decided" },
  unexercised: { word: "Unexercised", meaning: "the occasion never arose" },
  unobservable: { word: "Unobservable", meaning: "no capture could show it" },
};
export const VERDICT_NAMES = Object.keys(VERDICTS) as Verdict[];

/** Each verdict has its own shape, as well as its colour. */
export function square(verdict: Verdict): Markup {
  return el(`span.square.${verdict}`);
}

/** Sets what stands between backticks as code. */
export function prose(text: string | undefined): Content {
  return text?.split(/`([^`]+)`/).map((part, index) => (index % 2 ? el("code", part) : part));
}

export function link(anchor: Anchor, ...content: Content[]): Markup {
  return element("a", { href: `#${anchor}` }, content);
}

export function joined(items: readonly Content[], separator: Content): Content {
  return items.map((item, index) => [index > 0 && separator, item]);
}

export function codeLines(values: readonly string[]): Content {
  return (
    values.length > 0 &&
    joined(
      values.map((value) => el("code", value)),
      el("br"),
    )
  );
}

export function bullets(items: readonly Content[]): Content {
  return (
    items.length > 0 &&
    el(
      "ul",
      items.map((item) => el("li", typeof item === "string" ? prose(item) : item)),
    )
  );
}

/** Labelled values. One that is absent is left out with its label. */
export function facts(values: Record<string, Content>): Markup {
  const given = Object.entries(values).filter(([, value]) => value);
  return el(
    "dl",
    given.map(([label, value]) => [el("dt", label), el("dd", value)]),
  );
}

export function table(kind: string, headings: readonly string[], rows: readonly Markup[]): Markup {
  const head = el(
    "tr",
    headings.map((heading) => element("th", { scope: "col" }, heading)),
  );
  return el(`table.${kind}`, el("thead", head), el("tbody", joined(rows, NEWLINE)));
}

export function section(id: Anchor, title: string, ...content: Content[]): Content {
  return [element("section", { id }, el("h2", title), content), NEWLINE];
}

export function folded(summary: Content, ...content: Content[]): Markup {
  return el("details.fold", el("summary", summary), content);
}

/** A menu that keeps the rows whose `data-NAME` is the value chosen. */
export function menu(name: string, options: readonly (readonly [string | number, string])[]): Markup {
  const choices = [["", "All"] as const, ...options].map(([value, text]) =>
    element("option", { value }, text),
  );
  return el("label", el("span", capitalised(name)), element("select", { name }, choices));
}

/** One whose values are words, which serve as their own labels. */
export function wordMenu(name: string, words: readonly string[]): Markup {
  return menu(
    name,
    words.map((word) => [word, capitalised(word)]),
  );
}

/** Hidden until the script shows it, since it does nothing without. */
export function filters(noun: string, ...controls: Content[]): Markup {
  return element(
    "div",
    { class: "filters", role: "search", "aria-label": `Filter the ${noun}`, hidden: true },
    controls,
    el("label", el("span", "Containing"), element("input", { type: "search", name: "text" })),
    el("output"),
  );
}
