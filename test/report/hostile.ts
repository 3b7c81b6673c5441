// Puts text that is active somewhere into the strings of a capture.
import { readFileSync } from "node:fs";

/** Every piece that a parser could take for its own is named this. */
export const MARK = "zq";

/** Controls and what XML forbids; markup; SARIF's syntax and the commands of CI logs. */
export const HOSTILE_PIECES = [
  "zq\u001b[2J\u009b\u202e\u2066\u0000\u000b\ud800\uffff\r\n\u2028",
  `zq" zq=' zq='><zq>&zq;]]></script><!--zq`,
  "[zq](1){0}\\[zq](//zq) ::zq:: ##[zq] @zq #1 `zq|\\| www.zq.example *zq* :zq:",
];
export const HOSTILE = HOSTILE_PIECES.join("");

export const CAPTURES = ["happiness", "plaza"].flatMap((contract) =>
  ["faulty", "lawful"].map((kind) => ({
    path: `fixtures/captures/${contract}-${kind}.har`,
    keys: `fixtures/captures/${contract}-keys.yaml`,
    profile: "fixtures/plaza/profile.yaml",
  })),
);

/** Gets a string and its place, as in `3/request/postData/text/bundle/suite`, and returns what to put there. */
type Edit = (text: string, place: string) => string;

function editUrl(url: string, place: string, edit: Edit): string {
  const [, origin, path, query = ""] = /^(\w+:\/\/[^/]*)([^?]*)(\?.*)?$/.exec(url);
  const segments = path.split("/").map((segment, index) => segment && edit(segment, `${place}/path${index}`));
  const rest = edit(query.slice(1), `${place}/query`);
  return edit(origin, `${place}/origin`) + segments.join("/") + (rest && `?${rest}`);
}

/** A body that the edit leaves alone keeps its bytes, and so its signature. */
function editBody(text: string, place: string, edit: Edit): string {
  if (!/^[{[]/.test(text)) return edit(text, place);
  const value = JSON.parse(text);
  const edited = JSON.stringify(editValue(value, place, edit, true));
  return edited === JSON.stringify(value) ? text : edited;
}

function editMessage(message, place: string, edit: Edit) {
  const edited = editValue({ ...message, headers: undefined }, place, edit);
  const body = (edited.postData ?? edited.content)?.text ?? "";
  const isResized = body !== ((message.postData ?? message.content)?.text ?? "");
  // A body that contradicts its recorded length would be set aside as damaged.
  const size = Buffer.byteLength(body);
  const headers = message.headers.map(({ name, value }) => ({
    name: edit(name, `${place}/headers/${name}/(name)`),
    value: edit(isResized && /^content-length$/i.test(name) ? `${size}` : value, `${place}/headers/${name}`),
  }));
  const sizes = isResized && { bodySize: size, content: edited.content && { ...edited.content, size } };
  return { ...edited, headers, ...sizes };
}

function editValue(value, place: string, edit: Edit, isBody = false) {
  if (typeof value === "string") {
    if (!isBody && place.endsWith("/url")) return editUrl(value, place, edit);
    return !isBody && place.endsWith("/text") ? editBody(value, place, edit) : edit(value, place);
  }
  if (value === null || typeof value !== "object") return value;
  if (!isBody && value.headers) return editMessage(value, place, edit);
  if (Array.isArray(value)) return value.map((item, at) => editValue(item, `${place}/${at}`, edit, isBody));
  return Object.fromEntries(
    Object.entries(value).map(([name, member]) => [
      isBody ? edit(name, `${place}/${name}/(name)`) : name,
      editValue(member, `${place}/${name}`, edit, isBody),
    ]),
  );
}

/** The capture with each chosen string changed: values, member names, headers and the parts of URLs. */
export function poisoned(
  path: string,
  isChosen: (place: string) => boolean,
  change = (old: string) => old + HOSTILE,
): string {
  const { log } = JSON.parse(readFileSync(path, "utf8"));
  const edit: Edit = (old, place) => (isChosen(place) ? change(old) : old);
  const entries = log.entries.map((entry, index) => editValue(entry, `${index}`, edit));
  return JSON.stringify({ log: { ...editValue({ ...log, entries: [] }, "log", edit), entries } }, null, 1);
}

export function placesIn(path: string): string[] {
  const places: string[] = [];
  poisoned(path, (place) => !places.push(place));
  return places;
}
