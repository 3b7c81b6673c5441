// Reads an SDK from a zip archive or a folder, within limits, and keeps only what its code can need.
import { readdirSync, realpathSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import yauzl from "yauzl";
import { WireproofError } from "../../../base/errors.js";
import { MIB } from "../../../base/limits.js";
import { readWhole } from "../../../formats/files/whole-file.js";
import { fileError, inputError, limitError } from "../../../formats/input-error.js";

/** docs/inputs.md states the same figures. */
const LIMITS = { mebibytes: 32, files: 10_000 } as const;
const [FILE_TYPE, SYMBOLIC_LINK] = [0o170000, 0o120000];
const SECRET = /PRIVATE KEY|["'\s](d|x25519|\w*(token|secret|seed|private_?key|password)s?)["']?\s*[:=]/i;

export const isCode = (path: string): boolean => /\.[cm]?js$/.test(path);
const isHidden = (path: string): boolean => /(^|\/)(\.(?!\/)|__MACOSX\/)/.test(path);

interface Member {
  readonly path: string;
  readonly size: number;
  read(): Promise<Buffer> | Buffer;
}

function tooLarge(sdk: string, limit: string): Error {
  return limitError(sdk, `is past the limit of ${limit}; give the SDK alone`);
}

/** yauzl refuses a name that leads out of the archive, and a member that outgrows its stated size. */
async function* inZip(sdk: string): AsyncIterable<Member> {
  const zip = await yauzl.fromBufferPromise(readWhole(sdk, LIMITS.mebibytes * MIB));
  for await (const entry of zip.eachEntry()) {
    const isLink = ((entry.externalFileAttributes >>> 16) & FILE_TYPE) === SYMBOLIC_LINK;
    if (isLink || entry.fileName.endsWith("/") || isHidden(entry.fileName)) continue;
    const read = async (): Promise<Buffer> => {
      if (entry.isEncrypted()) throw new Error("it has a password");
      const bytes = await buffer(await zip.openReadStreamPromise(entry));
      if (crc32(bytes) !== entry.crc32) throw new Error(`${entry.fileName} is damaged`);
      return bytes;
    };
    yield { path: posix.normalize(entry.fileName), size: entry.uncompressedSize, read };
  }
}

/** A link is neither a file nor a folder here, so none is followed. */
function* inFolder(root: string, withheld: readonly string[], folder = ""): Iterable<Member> {
  for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
    const path = posix.join(folder, entry.name);
    const file = join(root, path);
    if (isHidden(path) || withheld.includes(file)) continue;
    if (entry.isDirectory()) yield* inFolder(root, withheld, path);
    if (entry.isFile())
      yield { path, size: statSync(file).size, read: () => readWhole(file, LIMITS.mebibytes * MIB) };
  }
}

async function neededOf(sdk: string, all: Iterable<Member> | AsyncIterable<Member>): Promise<Files> {
  const members: Member[] = [];
  for await (const member of all)
    if (members.push(member) > LIMITS.files) throw tooLarge(sdk, `${LIMITS.files} files`);
  members.sort((a, b) => (a.path < b.path ? -1 : 1));
  let room = LIMITS.mebibytes * MIB;
  const read = async (wanted: Member[]): Promise<[string, Buffer][]> => {
    for (const { size } of wanted) if ((room -= size) < 0) throw tooLarge(sdk, `${LIMITS.mebibytes} MiB`);
    const files: [string, Buffer][] = [];
    for (const member of wanted) files.push([member.path, await member.read()]);
    return files;
  };
  const code = await read(members.filter(({ path }) => isCode(path)));
  // A client may keep its identity beside its code, so other files must be named there and look harmless.
  const named = new Set(code.flatMap(([, bytes]) => bytes.toString().match(/[\w.-]+/g) ?? []));
  const isNamed = (name: string): boolean => named.has(name) || named.has(name.replace(/\.json$/, ""));
  const isManifest = (path: string): boolean => posix.basename(path) === "package.json";
  const others = await read(
    members.filter(({ path }) => !isCode(path) && (isManifest(path) || isNamed(posix.basename(path)))),
  );
  const harmless = others.filter(([path, bytes]) => isManifest(path) || !SECRET.test(` ${bytes}`));
  return new Map([...code, ...harmless]);
}

/** By relative path, in order. */
export type Files = ReadonlyMap<string, Buffer>;

/** `withheld` are the real paths of files that must stay out, wherever they lie. */
export async function readSdk(sdk: string, withheld: readonly string[] = []): Promise<Files> {
  try {
    const isFolder = statSync(sdk).isDirectory();
    const files = await neededOf(sdk, isFolder ? inFolder(realpathSync(sdk), withheld) : inZip(sdk));
    if ([...files.keys()].some(isCode)) return files;
    throw inputError(sdk, "holds no .js, .mjs or .cjs file; give the SDK as it is published");
  } catch (error) {
    const worded = fileError(sdk, error);
    if (worded instanceof WireproofError && !/^Z_/.test((error as WireproofError).code)) throw worded;
    const cause = (error as Error).message.replace(
      /^End of central directory.*/s,
      "it is cut short, or no zip",
    );
    throw inputError(sdk, `cannot be read as a zip archive (${cause}); give a whole zip, or a folder`);
  }
}
