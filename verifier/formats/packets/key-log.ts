// tshark passes over a line that it cannot read, so the key log is checked first. No message quotes it.
import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { requireRegularFile } from "../files/whole-file.js";
import { fileError, inputError } from "../input-error.js";
import { linesIn } from "../lines.js";

const SECRET = /^(?:[A-Z][A-Z\d_]* [\da-fA-F]+ |RSA Session-ID:[\da-fA-F]+ Master-Key:)[\da-fA-F]+\s*$/;
const LONGEST_LINE = 4096;
const EXPECTED = "is not a line of an SSLKEYLOGFILE, which has a label and two hex values, one space apart";

function mistakeIn(text: string): string {
  if (text.startsWith("\xef\xbb\xbf")) return "starts with a byte order mark; save it without one";
  if (text.includes("\0")) return "is not plain text; save it as UTF-8";
  if (text.startsWith("-----BEGIN"))
    return "is a PEM file; give the SSLKEYLOGFILE that the client or server wrote";
  return EXPECTED;
}

/** Returns its absolute path. */
export async function checkedKeyLog(path: string): Promise<string> {
  requireRegularFile(path);
  let secrets = 0;
  try {
    const lines = linesIn(createReadStream(path), LONGEST_LINE, (line) => inputError(path, EXPECTED, line));
    for await (const { bytes, number, isEnded } of lines) {
      const text = bytes.toString("latin1");
      // A program that is stopped may leave half of its last line.
      const isHalf = !isEnded && secrets > 0;
      if (SECRET.test(text)) secrets++;
      else if (!isHalf && !/^(?:\xef\xbb\xbf)?\s*(?:#.*\s*)?$/.test(text))
        throw inputError(path, mistakeIn(text), number);
    }
  } catch (error) {
    throw fileError(path, error);
  }
  if (secrets === 0)
    throw inputError(path, "holds no TLS secrets; was SSLKEYLOGFILE set when the program started?");
  return resolve(path);
}
