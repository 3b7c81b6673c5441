// Loads the plug-ins that the user named. Nothing in a report, a profile or a policy ever leads here.
import { hash } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { getOrCreate } from "../base/collections.js";
import { usageError } from "../base/errors.js";
import { suggestion } from "../base/schema-problem.js";
import { compare } from "../base/sorted.js";
import type { Contract } from "../core/contract.js";
import { packageFile } from "../package-files.js";
import { adapt, refusal } from "./adapt.js";
import { sourcesOf } from "./sources.js";
import { lineOf, LOADED } from "./thrown.js";

/** The profile has a member of this name. */
const RESERVED = "format";
/** The digest of each imported file as Node first ran it, and will run it again. */
const IMPORTED = new Map<string, string>();

/** A bare word is always a shipped plug-in's name, so that a file which happens to have it is never run. */
function fileOf(source: string): string {
  if (/[./\\]/.test(source)) return source;
  const folder = packageFile("dist/plugins");
  const shipped = readdirSync(folder).map((file) => basename(file, ".js"));
  if (shipped.includes(source)) return resolve(folder, `${source}.js`);
  const hint = existsSync(source)
    ? `for the file, write ./${source}`
    : suggestion(source, [...shipped, "a file's path"]);
  throw usageError(`no plug-in named ${source} comes with wireproof; ${hint}`);
}

function whyNotLoaded(cause: unknown, file: string, url: string): string {
  const { code, message = String(cause) } = (cause ?? {}) as Partial<NodeJS.ErrnoException>;
  const missing = /^Cannot find package '([^']+)'/.exec(message)?.[1];
  if (missing)
    return `it imports ${missing}, which is not installed beside it; install it in ${dirname(file)}`;
  if (code === "ERR_UNKNOWN_FILE_EXTENSION")
    return "this Node cannot run such a file; give JavaScript, as NAME.mjs";
  if (/outside a module/.test(message)) return "Node took it for CommonJS; name it NAME.mjs";
  return `it could not be loaded${lineOf(cause, url)}: ${message.split("\n")[0]}`;
}

async function load(label: string): Promise<Contract> {
  const file = fileOf(label);
  const sources = [...sourcesOf(file)];
  const [, own] = sources[0] as [string, string];
  // A shipped plug-in imports only wireproof.
  const imported = file === label ? sources.slice(1) : [];
  for (const [path, digest] of imported)
    if (getOrCreate(IMPORTED, path, () => digest) !== digest)
      throw refusal(label, `${basename(path)} has changed since this process loaded it; start a new one`);
  const sha256 = imported.reduce((all, [, digest]) => hash("sha256", all + digest), own);
  const url = pathToFileURL(file).href;
  // Node keeps a module by its URL, and a file that has changed must not run as it was, under its new digest.
  const loaded = await import(`${url}?${sha256}`).catch((cause: unknown) => {
    throw refusal(label, whyNotLoaded(cause, resolve(file), url), cause);
  });
  const plugin = adapt(loaded.default, { label, sha256, url });
  for (const path of [file, ...imported.map(([each]) => each)])
    LOADED.set(pathToFileURL(path).href, plugin.name);
  return plugin;
}

/** By name, so that the order of the flags changes nothing. */
export async function loadPlugins(
  sources: readonly string[],
  builtIn: readonly Contract[],
): Promise<Contract[]> {
  if (!Array.isArray(sources) || sources.some((source) => typeof source !== "string"))
    throw usageError("plugins takes a list of names or paths");
  const plugins = new Map<string, Contract>();
  for (const source of sources) {
    const plugin = await load(source);
    const { name, sha256 } = plugin;
    if (name === RESERVED || builtIn.some((each) => each.name === name))
      throw refusal(source, `the name ${name} is wireproof's own; choose another`);
    if ((plugins.get(name) ?? plugin).sha256 !== sha256)
      throw refusal(source, `another plug-in is named ${name} too; give only one`);
    plugins.set(name, plugin);
  }
  return [...plugins.values()].sort((a, b) => compare(a.name, b.name));
}
