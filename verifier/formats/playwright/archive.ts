// A zip archive, read by position and within limits. Nothing is unpacked to the disk.
import { promisify } from "node:util";
import { crc32 } from "node:zlib";
import yauzl, { type Entry, type ZipFile } from "yauzl";
import { WireproofError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import type { Source } from "../format.js";
import { limitExpansion } from "../gunzip.js";
import { inputError, limitError } from "../input-error.js";
import { UNPACK } from "../other-files.js";
import type { Attached } from "./attachments.js";

const [STORED, DEFLATED] = [0, 8];
const LONGEST_NAME = 1024;

/** An `Entry` also keeps its raw name and extra fields, which would take several times the memory. */
const KEPT = [
  "relativeOffsetOfLocalHeader",
  "compressedSize",
  "uncompressedSize",
  "compressionMethod",
  "crc32",
] as const;
type Member = Pick<Entry, (typeof KEPT)[number]>;

async function membersOf(zip: ZipFile, name: string): Promise<Map<string, Member>> {
  const refuse = (cause: string): Error => inputError(name, cause);
  if (zip.entryCount > LIMITS.archiveMembers) {
    const cause = `holds more than the limit of ${LIMITS.archiveMembers} files; ${UNPACK}`;
    throw limitError(name, cause);
  }
  const members = new Map<string, Member>();
  for await (const entry of zip.eachEntry()) {
    const { fileName, compressionMethod, crc32 } = entry;
    if (entry.isEncrypted()) throw refuse(`is a zip archive with a password; ${UNPACK}`);
    if (compressionMethod !== STORED && compressionMethod !== DEFLATED)
      throw refuse(`is a zip archive that uses another method than deflate; ${UNPACK}`);
    if ((members.get(fileName)?.crc32 ?? crc32) !== crc32)
      throw refuse("is a zip archive that holds two different files under one name");
    if (fileName.length <= LONGEST_NAME)
      members.set(fileName, Object.fromEntries(KEPT.map((key) => [key, entry[key]])) as Member);
  }
  return members;
}

export class Archive {
  /** What this reading has unpacked. A member counts each time that it is read. */
  unpacked = 0;

  private constructor(
    private readonly name: string,
    private readonly zip: ZipFile,
    readonly members: ReadonlyMap<string, Member>,
  ) {}

  static async open(source: Source): Promise<Archive> {
    const { fd } = await source.file();
    try {
      const zip = await yauzl.fromFdPromise(fd, { autoClose: false });
      return new Archive(source.name, zip, await membersOf(zip, source.name));
    } catch (error) {
      if (error instanceof WireproofError) throw error;
      throw inputError(source.name, "is a zip archive that is cut short or damaged; get a whole copy");
    }
  }

  /** Throws at damage, which may show only in the checksum at the end. */
  async *chunks(name: string): AsyncGenerator<Buffer> {
    const member = this.members.get(name) as Member;
    const { compressedSize: size, uncompressedSize, compressionMethod } = member;
    limitExpansion(this.name, (this.unpacked += uncompressedSize), this.zip.fileSize, UNPACK);
    let checksum: number | undefined = 0;
    try {
      const { fileDataStart } = await this.zip.readLocalFileHeaderPromise(member as Entry, { minimal: true });
      const isDeflated = compressionMethod === DEFLATED;
      // yauzl stops a member that outgrows its stated size.
      const open = promisify(this.zip.openReadStreamLowLevel.bind(this.zip));
      const stream = await open(fileDataStart, size, 0, size, isDeflated, uncompressedSize);
      for await (const chunk of stream) {
        checksum = crc32(chunk, checksum);
        yield chunk;
      }
    } catch {
      checksum = undefined;
    }
    if (checksum !== member.crc32)
      throw inputError(`${this.name}, ${name}`, "is damaged in the zip archive; get a whole copy");
  }

  async attached(name: string): Promise<Attached> {
    const size = this.members.get(name)?.uncompressedSize;
    if (size === undefined) return undefined;
    if (size > LIMITS.textBytes) return "too-long";
    const chunks: Buffer[] = [];
    try {
      for await (const chunk of this.chunks(name)) chunks.push(chunk);
    } catch (error) {
      if ((error as WireproofError).code === "limit-exceeded") throw error;
      return undefined;
    }
    return Buffer.concat(chunks);
  }
}
