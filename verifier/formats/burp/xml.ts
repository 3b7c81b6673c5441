// The <item> elements of Burp's saved items. Without base64, Burp writes a message's raw bytes, which is no lawful XML.
// So the file is read one byte to a character, by a parser that keeps NUL and CR.
import sax from "sax";
import { LIMITS } from "../../base/limits.js";
import type { Remarks, Source } from "../format.js";
import { inputError } from "../input-error.js";

const FIELDS = new Set(["time", "url", "host", "port", "protocol", "request", "response"]);
/** A head and a body that are each at their limit, in base64. */
const LONGEST_FIELD = ((LIMITS.headBytes + LIMITS.textBytes) * 4) / 3;
const [ITEM_DEPTH, FIELD_DEPTH] = [2, 3];

export interface Field {
  /** Of a longer one than `LONGEST_FIELD`, only the start. */
  text: string;
  readonly isBase64: boolean;
}

export interface Item {
  readonly line: number;
  readonly fields: Record<string, Field | undefined>;
}

export async function* itemsIn(source: Source, remarks: Pick<Remarks, "cutShort">): AsyncGenerator<Item> {
  const parser = sax.parser(true);
  const refuse = (cause: string): never => {
    throw inputError(source.name, cause, parser.line + 1);
  };
  const ready: Item[] = [];
  let item: Item | undefined;
  let field: Field | undefined;
  let [depth, count, isClosed] = [0, 0, false];
  // The parser's own message would quote the file.
  parser.onerror = (): void => refuse("is not valid XML");
  parser.onopentag = ({ name, attributes }): void => {
    if (isClosed) refuse("more follows the saved items; give each export as its own file");
    if (++depth > FIELD_DEPTH || (depth === ITEM_DEPTH && name !== "item"))
      refuse("has an element that Burp does not write");
    if (depth === ITEM_DEPTH) item = { line: parser.line + 1, fields: {} };
    else if (item && FIELDS.has(name))
      field = item.fields[name] = { text: "", isBase64: attributes.base64 === "true" };
  };
  parser.ontext = parser.oncdata = (text): void => {
    if (field && field.text.length <= LONGEST_FIELD) field.text += text;
  };
  parser.onclosetag = (): void => {
    field = undefined;
    if (depth-- === ITEM_DEPTH && item) ready.push(item);
    isClosed = depth === 0;
  };

  let isFirst = true;
  for await (const chunk of source.chunks()) {
    const text = chunk.toString("latin1");
    parser.write(isFirst ? text.replace(/^\xef\xbb\xbf/, "") : text);
    isFirst = false;
    count += ready.length;
    yield* ready.splice(0);
  }
  if (!isClosed && count === 0) refuse("is cut short before its first item ends");
  remarks.cutShort = !isClosed;
}
