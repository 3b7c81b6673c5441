import t from "tap";
import { parseLinks } from "../../../verifier/contracts/common/reading/link-header.js";

const link = (target, relations, type?) => ({ target, relations, type });

for (const [name, header, links] of [
  ["quoted values", '</a>; rel="next"; type="text/html"', [link("/a", ["next"], "text/html")]],
  ["bare values in any case", "</A>;REL = Next;Type=text/HTML", [link("/A", ["next"], "text/html")]],
  ["several links", "</a>; rel=one, </b>; rel=two", [link("/a", ["one"]), link("/b", ["two"])]],
  ["several relations", '</a>; rel=" one  two "', [link("/a", ["one", "two"])]],
  ["separators in the target", "</a,b;c>; rel=one", [link("/a,b;c", ["one"])]],
  ["a link inside a quoted value", '</a>; title="\\", </b>; rel=two"; rel=one', [link("/a", ["one"])]],
  ["a parameter without a value", "</a>; crossorigin; rel=one", [link("/a", ["one"])]],
  ["a repeated rel, of which the first counts", "</a>; rel=one; rel=two", [link("/a", ["one"])]],
  ["no relation", '</a>, </b>; rel=""', [link("/a", []), link("/b", [])]],
  ["no angle brackets", "/a; rel=one", []],
]) {
  t.strictSame(parseLinks(header), links, name);
}
