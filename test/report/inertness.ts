// For each format: what a reader of that format would take for its own syntax, of the text in hostile.ts.
import { marked } from "marked";
import { parse } from "parse5";
import { SaxesParser } from "saxes";
import { MARK } from "./hostile.js";

const RAW = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}\ufffe\uffff]/gu;
/** What GitHub's runner obeys in a job's log. */
const LOG_COMMAND = /^\s*::.*|##\[.*/gm;

/** Throws unless the XML is well formed. */
export function xmlElements(xml: string) {
  const [parser, elements] = [new SaxesParser(), []];
  parser.on("opentag", ({ name, attributes }) => elements.push({ tag: name, ...attributes }));
  parser.write(xml).close();
  return elements;
}

function activeInHtml(node): string[] {
  const names = [node.nodeName, node.data ?? "", ...(node.attrs ?? []).map(({ name }) => name)];
  const code = (node.attrs ?? [])
    .filter(({ name }) => /^(on.*|href|src|style)$/.test(name))
    .map(({ value }) => value);
  const isCode =
    /^(script|style)$/.test(node.nodeName) && !node.attrs.some(({ value }) => /json/.test(value));
  if (isCode) code.push(...node.childNodes.map(({ value }) => value));
  return [
    ...names.filter((name) => name.includes(MARK)),
    ...code.filter((text) => new RegExp(`\\b${MARK}\\b`).test(text)),
    ...((node.content ?? node).childNodes ?? []).flatMap(activeInHtml),
  ];
}

function activeInSarif(sarif: string): string[] {
  const active = [];
  JSON.parse(sarif, (name, value) => {
    // Once the escapes are gone, no bracket, brace or tag may be left.
    if (
      name === "text" &&
      /[[\]{}\\]|<[a-z/!]/.test(value.replace(/\[exchange \d+\]\(\d\)|\\[\\[\]]|\{\{|\}\}/g, ""))
    )
      active.push(value);
    if (name === "uri" && !/^(file:\/\/)?[\w!'()*%./~-]+$/.test(value)) active.push(value);
    return value;
  });
  return active;
}

/** GitHub also makes links of mentions, issue numbers and addresses, and reads emoji and mathematics, except in code. */
function activeInMarkdown(markdown: string): string[] {
  const active = [];
  marked.walkTokens(marked.lexer(markdown), ({ type, raw, tokens, header }) => {
    const isOurs = /^(heading|paragraph|space|list|list_item|table|code|codespan|text|escape)$/.test(type);
    if (!isOurs && !/^\*\*\w+, (client|server):\*\*$/.test(raw)) active.push(raw);
    if (type === "text" && !tokens && /[@#$<[`|]|:\w+:|\w\.[a-z]/.test(raw)) active.push(raw);
    if (
      type === "table" &&
      raw
        .trim()
        .split("\n")
        .some((line) => line.split("|").length !== header.length + 2)
    )
      active.push(raw);
  });
  return active;
}

const SYNTAX = {
  markdown: activeInMarkdown,
  text: () => [],
  json: (json) => Object.keys(JSON.parse(json)).filter((name) => name.includes(MARK)),
  sarif: activeInSarif,
  junit: (xml) =>
    xmlElements(xml).flatMap(({ tag, ...rest }) =>
      [tag, ...Object.keys(rest)].filter((name) => name.includes(MARK)),
    ),
  html: (html) => activeInHtml(parse(html)),
};

export function activeIn(format: string, output: string): string[] {
  return [...(output.match(RAW) ?? []), ...(output.match(LOG_COMMAND) ?? []), ...SYNTAX[format](output)];
}
