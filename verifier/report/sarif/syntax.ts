// SARIF's own syntaxes, which a file's name or a capture's text must not break into.
import { posix } from "node:path";
import type { ArtifactLocation, Message } from "sarif";
import { inert } from "../../base/inert.js";

const STANDARD_INPUT = "standard-input";

/** Brackets would make a link (3.11.6) and braces a placeholder (3.11.5). Some viewers also render tags. */
function escape(line: string): string {
  return inert(line)
    .replace(/<(?=[a-z/!?])/gi, "\\u003c")
    .replace(/[\\[\]]/g, "\\$&")
    .replace(/[{}]/g, "$&$&");
}

export function plainMessage(...lines: readonly string[]): Message & { text: string } {
  return { text: lines.map(escape).join("\n") };
}

function encodePath(path: string): string {
  // Through UTF-8 and back, since a lone surrogate has no percent-encoding.
  return Buffer.from(posix.normalize(path)).toString().split("/").map(encodeURIComponent).join("/");
}

/**
 * Goes by the name's form, not by this machine, since a report may be rendered elsewhere. GitHub refuses a whole
 * upload for one scheme other than `file`, and would take a bare `C:` for one.
 */
export function artifactAt(name: string): ArtifactLocation & { uri: string } {
  const path = name.replaceAll("\\", "/").replace(/^\/\/\?\/UNC\//, "//");
  const [, drive, onDrive = ""] = /^(?:\/\/[?.]\/)?([a-z]:)(\/.*)$/is.exec(path) ?? [];
  if (drive) return { uri: `file:///${drive}${encodePath(onDrive)}` };
  if (/^[\\/]\\/.test(name)) return { uri: `file:/${encodePath(path)}` };
  if (path.startsWith("/")) return { uri: `file://${encodePath(path)}` };
  return { uri: name === "-" ? STANDARD_INPUT : encodePath(path) };
}
