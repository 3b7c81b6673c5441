// Tells which parts of a command could send requests that the preload does not see. What is not known to be safe could.
// A recording keeps these words, so they name programs and never arguments.
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { basename, delimiter, resolve } from "node:path";
import { attempt } from "../../base/errors.js";
import { CHANNEL_VARIABLE } from "./messages.js";
import { readScript } from "./shell.js";

const namesIn = (text: string): Set<string> => new Set(text.trim().split(/\s+/));

/** By name, because a version manager puts its own launcher in their place. */
const NODE = namesIn("node nodejs npm npx");
const SHELLS = namesIn("sh bash dash ash ksh zsh");
/** These neither speak HTTP nor start what their arguments name. */
const OFFLINE = namesIn(`
  : [ [[ } break case cd continue done echo esac exit false fi for kill printf pwd read return set shift test true type
  ulimit umask wait arch basename cat chmod cmp cp cut cygpath date df diff dirname du expr getconf grep gunzip gzip head
  hostname id jq ldd ln ls lscpu mkdir mktemp mv nproc pgrep ps readlink realpath rm rmdir sed seq sha256sum sleep sort
  stat stty sysctl tail tar tee touch tput tr uname uniq unzip wc which whoami base64 esbuild`);
const OFFLINE_GIT = namesIn(`
  --version version add blame branch cat-file check-ignore config describe diff diff-index for-each-ref init log ls-files
  ls-tree merge-base name-rev rev-list rev-parse show show-ref status symbolic-ref tag`);
/** The rest of the words are a command. */
const PREFIXES = namesIn("! { if then elif else while until do command env exec nice nohup time timeout");
const DECLARATIONS = namesIn("export unset local readonly declare");
const ASSIGNMENT = /^\w+=/;
const OUR_VARIABLE = new RegExp(`^(NODE_OPTIONS|${CHANNEL_VARIABLE})(?:$|=(?![^]*\\$\\{?\\1))`);

const UNFOLLOWED = "a shell command that could not be followed";
const UNLOADED = "a command whose shell or env replaces NODE_OPTIONS";
const MOST_SCRIPT_BYTES = 64 * 1024;
/** Scripts may call each other without end. */
const MOST_SCRIPTS = 64;

export interface Surroundings {
  readonly cwd: string;
  readonly path: string | undefined;
}

function isFile(path: string): boolean {
  return attempt(() => statSync(path).isFile()) ?? false;
}

function startOf(file: string): string | undefined {
  return attempt(() => {
    const [descriptor, bytes] = [openSync(file, "r"), Buffer.alloc(MOST_SCRIPT_BYTES)];
    // npm replaces readSync with one that has no defaults.
    const length = readSync(descriptor, bytes, 0, bytes.length, 0);
    closeSync(descriptor);
    return bytes.toString("latin1", 0, length);
  });
}

class EscapeSearch {
  readonly found = new Set<string>();
  private readonly functions = new Set<string>();
  private scripts = 0;

  constructor(
    private cwd: string,
    private readonly path = "/usr/bin:/bin",
  ) {}

  command([first, ...rest]: readonly string[]): void {
    if (first === undefined) return;
    const name = basename(first).replace(/\.exe$/i, "");
    if (ASSIGNMENT.test(first)) {
      this.variables([first]);
      return this.command(rest);
    }
    if (name === "cd") this.cwd = resolve(this.cwd, rest.at(-1) ?? "");
    if (NODE.has(name) || first === process.execPath || this.functions.has(first)) return;
    // A project's own ./test is not the system's.
    const isScript = first.includes("/") && !/^\/(usr\/)?bin\//.test(first) && name !== "esbuild";
    if (OFFLINE.has(name) && !isScript) return;
    if (name === "find" && !rest.some((word) => /^-(exec|ok)/.test(word))) return;
    if (name === "git" && OFFLINE_GIT.has(gitVerb(rest))) return;
    if (DECLARATIONS.has(name))
      return this.variables(rest.filter((word) => name === "unset" || ASSIGNMENT.test(word)));
    if (PREFIXES.has(name)) return this.prefixed(name, rest);
    if (name === "trap") return this.script(rest[0]);
    if (first === "." || first === "source") return this.scriptFile(rest[0]);
    return SHELLS.has(name) ? this.shell(rest) : this.program(first, rest);
  }

  private variables(words: readonly string[]): void {
    if (words.some((word) => OUR_VARIABLE.test(word))) this.found.add(UNLOADED);
  }

  private prefixed(name: string, words: readonly string[]): void {
    if (name === "command" && /^-[vV]$/.test(words[0] ?? "")) return;
    const start = words.findIndex((word) => !/^(-[\w-]*|[\d.]+[smh]?)$/.test(word));
    const flags = start < 0 ? words : words.slice(0, start);
    if (/^(env|exec)$/.test(name) && flags.some((flag) => !/^-[S-]$/.test(flag))) this.found.add(UNLOADED);
    else this.command(words.slice(flags.length));
  }

  private shell(words: readonly string[]): void {
    const start = words.findIndex(
      (word, index) => !/^[-+]/.test(word) && !/^-\w*o$/.test(words[index - 1] ?? ""),
    );
    const flags = words.slice(0, start);
    if (start < 0 || flags.some((flag) => /^-[a-z]*s/.test(flag))) this.found.add(UNFOLLOWED);
    else if (flags.some((flag) => /^-[a-z]*c/.test(flag))) this.script(words[start]);
    else this.scriptFile(words[start]);
  }

  private scriptFile(file = ""): void {
    const path = resolve(this.cwd, file);
    const text = isFile(path) ? startOf(path) : undefined;
    this.script(text?.length === MOST_SCRIPT_BYTES ? undefined : text);
  }

  private script(text: string | undefined): void {
    const script = ++this.scripts > MOST_SCRIPTS || text === undefined ? undefined : readScript(text);
    if (!script) return void this.found.add(UNFOLLOWED);
    if (/\/dev\/tcp\//.test(text!)) this.found.add("a shell's own socket");
    if (script.hasBackground && !/\b(wait|kill)\b/.test(text!))
      this.found.add("a command that a shell left in the background");
    for (const name of script.functions) this.functions.add(name);
    for (const words of script.commands) this.command(words);
  }

  private program(word: string, args: readonly string[]): void {
    const folders = word.includes("/") ? [""] : this.path.split(delimiter);
    const file = folders.map((folder) => resolve(this.cwd, folder, word)).find(isFile);
    if (!file) {
      // A program that is missing cannot start, but a script may make it first, or find it elsewhere.
      if (this.scripts > 0 || process.platform === "win32") this.found.add(UNFOLLOWED);
      return;
    }
    const interpreter = /^#!\s*(\S.*)/.exec(startOf(file) ?? "")?.[1]?.trim();
    if (!interpreter) this.found.add(`the program ${basename(file)}`);
    else if (++this.scripts > MOST_SCRIPTS) this.found.add(UNFOLLOWED);
    else this.command([...interpreter.split(/\s+/), file, ...args]);
  }
}

function gitVerb(words: readonly string[]): string {
  const isOption = (word: string, index: number): boolean =>
    (word.startsWith("-") && word !== "--version") || /^-[cC]$/.test(words[index - 1] ?? "");
  return words.find((word, index) => !isOption(word, index)) ?? "";
}

/** Each is a phrase such as "the program curl". None, if all that can use the network is Node with the preload. */
export function escapesOf(command: readonly string[], { cwd, path }: Surroundings): string[] {
  const search = new EscapeSearch(cwd, path);
  search.command(command);
  return [...search.found];
}
