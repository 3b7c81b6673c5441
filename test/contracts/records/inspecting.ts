// Inspects exchanges of the committed captures, as they are and with one thing changed.
import { readFileSync } from "node:fs";
import { toExchange } from "../../../verifier/capture/entry.js";
import { fast } from "../../../verifier/crypto/fast.js";
import { loadKeys } from "../../../verifier/settings/keys.js";
import { abbreviator, grouped, mark } from "./record.js";

export const LEGEND =
  "Each step of `inspect`. A changed case lists only the members that differ. # stands for exact bytes.";
export const PROSE = "a private thought, at some length";

const AT = { input: 0, exchange: 1, line: 1 };

export const entriesOf = (name) =>
  JSON.parse(readFileSync(`fixtures/captures/${name}.har`, "utf8")).log.entries;
export const keysOf = (contract) => loadKeys(`fixtures/captures/${contract}-keys.yaml`);
export const NO_KEYS = await loadKeys(undefined);
export const documentOf = (kind, value) => ({
  type: "document",
  at: AT,
  kind,
  value,
  text: JSON.stringify(value),
});
export const subjectOf = (item) => (item.type ? item : toExchange(item, AT));

export function edited(entry, edit) {
  const copy = structuredClone(entry);
  for (const message of [copy.request, copy.response]) {
    message.headers = message.headers.filter(({ name }) => name !== "content-length");
    message.bodySize = -1;
  }
  copy.response.content.size = -1;
  edit(copy.request, copy.response);
  if (copy.request.postData) copy.request.bodySize = Buffer.byteLength(copy.request.postData.text);
  return copy;
}

export const withText = (entry, change) =>
  edited(entry, ({ postData }) => (postData.text = change(postData.text)));
export const withReply = (entry, change) =>
  edited(entry, (_, { content }) => (content.text = change(content.text)));
export const withoutBody = (entry) =>
  edited(entry, (request) => Object.assign(request, { postData: undefined, bodySize: 99 }));
/** Gives every member of that name the value, or leaves it out for undefined. */
export const setting = (name, value) => (text) =>
  JSON.stringify(JSON.parse(text), (key, old) => (key === name ? value : old));

function factsOf({ subject, sections, secrets }): Map<string, Record<string, string>> {
  const facts = new Map([
    ["subject", { is: subject, secrets: `${secrets.length}${mark(secrets.map((each) => [...each]))}` }],
  ]);
  for (const { title, steps } of sections) {
    for (const { name, bytes, check, wasUsed, isText, ...rest } of steps) {
      const members = {
        ...rest,
        text: isText || undefined,
        bytes: bytes && `${bytes.length}${mark([...bytes])}`,
        check: check && `${check.holds ? "ok" : "FAILS"}, ${check.says}`,
        cause: check?.cause,
        used: bytes && wasUsed?.(bytes),
      };
      const known = Object.entries(members).filter(([, value]) => value !== undefined);
      facts.set(
        `${title} > ${name}`,
        Object.fromEntries(known.map(([member, value]) => [member, String(value)])),
      );
    }
  }
  return facts;
}

function differences(before, after, abbreviate): string {
  const gone = [...before.keys()].filter((step) => !after.has(step)).map((step) => step.split(" > ").at(-1));
  const lines = [...after].flatMap(([step, now]) => {
    const then = before.get(step) ?? {};
    const changed = Object.keys({ ...then, ...now }).filter((member) => then[member] !== now[member]);
    const told = changed.map((member) =>
      member in now ? `${member}=${abbreviate(now[member])}` : `-${member}`,
    );
    const [title, name = ""] = step.split(" > ");
    return told.length > 0 ? `\n  ${abbreviate(title)} ${name} ${told.join(" ")}` : [];
  });
  return (gone.length > 0 ? `without ${abbreviate(gone.join(" "))}` : "") + lines.join("") || "the same";
}

/** A case is a subject, or a subject with `{ keys, profile, traffic }` in place of the usual. The first is told whole. */
export const comparing = (inspector, usual) => (cases) =>
  async function () {
    const abbreviate = abbreviator();
    const outcomes = [];
    let first;
    for (const [name, each] of Object.entries(cases)) {
      const [item, unusual] = [each].flat();
      const { traffic = [], ...settings } = { ...usual, ...unusual };
      const { observe, workOut } = inspector(fast, settings);
      for (const other of [...traffic, item]) observe?.(subjectOf(other));
      const facts = factsOf(await workOut(subjectOf(item)));
      outcomes.push([name, differences(first ?? new Map(), facts, abbreviate)]);
      first ??= facts;
    }
    return grouped(outcomes);
  };
