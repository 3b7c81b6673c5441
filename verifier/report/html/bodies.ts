// The redacted parts of an exchange, with the members at issue marked.
import type { Excerpt } from "../../../reports/report.schema.js";
import { follow } from "../../base/members.js";
import { el, element, NEWLINE, type Content } from "./markup.js";
import { joined } from "./parts.js";

const INDENT = "  ";
const MORE = "…";

const PARTS = [
  { member: "request_headers", title: "Request headers at issue", base: /^\/request\/headers(?=\/|$)/ },
  { member: "request", title: "Request body", base: /^\/request\/body(?=\/|$)/ },
  { member: "response_headers", title: "Reply headers at issue", base: /^\/response\/headers(?=\/|$)/ },
  { member: "response", title: "Reply body", base: /^\/response\/body(?=\/|$)/ },
  { member: "document", title: "Document", base: /^(\/(request|response)\/body(?=\/|$))?/ },
] as const;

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

/** Undefined unless the pointer leads to one plain value. */
export function valueAt(excerpt: Excerpt, pointer: string): Content {
  const { method, url, status, request_headers, request, response_headers, response, document } = excerpt;
  const exchange = {
    request: { method, url, headers: request_headers, body: request },
    response: { status, headers: response_headers, body: response },
  };
  const value = follow(document ?? exchange, pointer);
  return value === undefined || isNested(value) ? undefined : scalar(value);
}

/** As indented JSON. Where one mark holds another, the outer one marks only its name. */
function json(root: unknown, pointers: readonly string[]): Content {
  const marked = pointers.map((pointer) => reach(root, pointer));

  function member(label: Content, value: unknown, pointer: string, indent: string): Content {
    const all = Object.entries(isNested(value) ? value : {});
    // A list with items left out has its indexes as names.
    const isCut =
      all.length > 1 && all.at(-1)?.[0] === MORE && all.slice(0, -1).every(([name]) => /^[0-9]+$/.test(name));
    const isList = Array.isArray(value) || isCut;
    // Its other items are there for other findings.
    const own = isCut
      ? all.filter(([name]) => marked.some((each) => `${each}/`.startsWith(`${pointer}/${name}/`)))
      : [];
    const entries = own.length > 0 && own.length < all.length - 1 ? [...own, [MORE, "‹more›"] as const] : all;
    const labelOf = (name: string): Content =>
      Array.isArray(value) || name === MORE
        ? ""
        : isCut
          ? el("i", `item ${name}: `)
          : `${JSON.stringify(name)}: `;
    const inner = entries.map(([name, each]) =>
      member(labelOf(name), each, `${pointer}/${name}`, indent + INDENT),
    );
    const [open, close] = isList ? "[]" : "{}";
    const lines = inner.length > 0 && [NEWLINE, joined(inner, [",", NEWLINE]), NEWLINE, indent];
    const text = isNested(value) ? [open, lines, close] : scalar(value);
    if (pointer === "" || !marked.includes(pointer)) return [indent, label, text];
    const holdsMark = marked.some((each) => each.startsWith(`${pointer}/`));
    return [indent, holdsMark ? [el("mark", label), text] : el("mark", label, text)];
  }

  return el(marked.includes("") ? "pre.whole" : "pre", member("", root, "", ""));
}

/** A body that nothing points into starts folded. The excerpt's headers may be another finding's. */
export function bodies(excerpt: Excerpt, pointers: readonly string[]): Content {
  return PARTS.map(({ member, title, base }) => {
    const value = excerpt[member];
    const within = pointers.filter((each) => base.test(each)).map((each) => each.replace(base, ""));
    if (value === undefined || (member.endsWith("headers") && within.length === 0)) return undefined;
    const isBeyond = within.some((pointer) => reach(value, pointer) !== pointer);
    const remark = isBeyond
      ? "the member at issue is absent or withheld, so what would hold it is marked"
      : within.includes("") && "at issue as a whole";
    return element(
      "details",
      { class: "fold", open: within.length > 0 || member === "document" },
      el("summary", title, remark && `: ${remark}`),
      json(value, within),
    );
  });
}
