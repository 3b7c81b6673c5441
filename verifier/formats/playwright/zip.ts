// A zip that holds a HAR and its attached files, or a Playwright trace, whose .network files hold a HAR entry a line.
import { posix } from "node:path";
import { oncePer } from "../../base/collections.js";
import type { Found, Remarks, Source } from "../format.js";
import { entryIn } from "../har.js";
import { inputError } from "../input-error.js";
import { Splitter, type Part } from "../split/splitter.js";
import { Archive } from "./archive.js";
import { attach } from "./attachments.js";

/** What macOS adds to an archive, and what a traced page or test fetched or attached. */
const NO_CAPTURE = /(^|\/)(__MACOSX\/|\._|resources\/|attachments\/)/;
const NO_TRAFFIC = "is a Playwright trace without network traffic; trace again with snapshots: true";

const archiveOf = oncePer((source: Source) => Archive.open(source));

/** A trace has one file for each browser context, numbered from 0, and all are on one clock. */
function capturesIn({ members }: Archive, source: Source, remarks: Remarks): string[] {
  const ending = (suffix: RegExp): string[] =>
    [...members.keys()].filter((name) => suffix.test(name) && !NO_CAPTURE.test(name));
  const [hars, networks] = [ending(/\.har$/i), ending(/\.network$/)];
  const refuse = (cause: string): Error => inputError(source.name, cause);
  if (hars.length + new Set(networks.map((name) => posix.dirname(name))).size > 1)
    throw refuse("is a zip archive of several captures; unpack it and give each as an input");
  remarks.format = hars.length > 0 ? "zipped HAR" : "Playwright trace";
  if (hars.length > 0) return hars;
  const used = networks.filter((name) => members.get(name)?.uncompressedSize);
  if (used.length > 0) return used.sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
  if (networks.length + ending(/\.trace$/).length > 0) throw refuse(NO_TRAFFIC);
  if (ending(/^raw\/\d+_c\.txt$/).length > 0)
    throw refuse(
      "seems to be a Fiddler session archive; export the sessions from Fiddler as HTTPArchive v1.2",
    );
  throw refuse(
    "is a zip archive with no HAR or Playwright trace; if it holds a capture, unpack it and give that",
  );
}

async function* partsOf(
  archive: Archive,
  member: string,
  name: string,
  remarks: Remarks,
): AsyncGenerator<Part> {
  const parts: Part[] = [];
  const splitter = new Splitter(name, (part) => parts.push(part));
  for await (const chunk of archive.chunks(member)) {
    splitter.push(chunk);
    yield* parts.splice(0);
  }
  if (!splitter.end()) remarks.cutShort = true;
  yield* parts;
}

export async function* readZip(source: Source, remarks: Remarks): AsyncGenerator<Found> {
  const archive = await archiveOf(source);
  archive.unpacked = 0;
  for (const member of capturesIn(archive, source, remarks)) {
    const name = `${source.name}, ${member}`;
    for await (const { kind, value, line } of partsOf(archive, member, name, remarks)) {
      if (kind === "document") throw inputError(name, "holds no HAR entries");
      const harEntry = entryIn(value);
      await attach(harEntry, (file) => archive.attached(posix.join(posix.dirname(member), file)));
      yield { harEntry, locator: `${posix.basename(member)}:${line}` };
    }
  }
}
