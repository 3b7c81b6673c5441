// Finds the simple commands of a POSIX shell script, without running it.

export interface Script {
  /** Words without their quotes and redirections. What only the shell can expand keeps a `$`. */
  readonly commands: string[][];
  readonly functions: string[];
  /** Some command ends in `&`. */
  hasBackground: boolean;
}

const ARITHMETIC = /\$\(\([^()`]*\)\)/y;
const CASE_PATTERN = /(?!\s*esac\b)\s*\(?[^()`\n]*\)/y;
const REDIRECTION = /&?[<>]+[&|]?/y;
/** Here-documents and Bash's `$'...'` have quoting rules of their own. */
const UNREAD = /<<|\$'/y;

/** Undefined if the script cannot be followed. */
export function readScript(text: string): Script | undefined {
  const script: Script = { commands: [], functions: [], hasBackground: false };
  let at = 0;
  function take(pattern: RegExp): string | undefined {
    pattern.lastIndex = at;
    const found = pattern.exec(text)?.[0];
    at += found?.length ?? 0;
    return found;
  }

  /** Reads up to `closer`, which ends a substitution. False if it cannot. */
  function readList(closer?: string): boolean {
    let words: string[] = [];
    let word: string | undefined;
    let [isQuoted, isTarget, depth] = [false, false, 0];
    const add = (more: string): void => void (word = (word ?? "") + more);
    function endWord(): void {
      if (word === undefined) return;
      if (!isTarget) words.push(word);
      [word, isTarget] = [undefined, false];
    }
    function endCommand(): void {
      endWord();
      if (words.length > 0) script.commands.push(words);
      [words, isTarget] = [[], false];
    }
    while (at < text.length) {
      if (take(/\\\n/y)) continue;
      if (take(/\\/y)) add(text[at++] ?? "");
      else if (take(ARITHMETIC)) add("$");
      else if (!isQuoted && depth === 0 && text[at] === closer) {
        at++;
        endCommand();
        return true;
      } else if (take(/\$\(|`/y)) {
        if (!readList(text[at - 1] === "`" ? "`" : ")")) return false;
        add("$");
      } else if (take(/"/y)) {
        isQuoted = !isQuoted;
        add("");
      } else if (isQuoted) add(text[at++]!);
      else if (take(UNREAD)) return false;
      else if (text[at] === "'") {
        const quoted = take(/'[^']*'/y);
        if (!quoted) return false;
        add(quoted.slice(1, -1));
      } else if (word === undefined && take(/#.*/y)) continue;
      else if (take(REDIRECTION)) {
        if (/^\d$/.test(word ?? "")) word = undefined;
        endWord();
        isTarget = true;
      } else if (word === "in" && words.at(-2) === "case" ? /\s/.test(text[at]!) : take(/;;/y)) {
        endCommand();
        take(CASE_PATTERN);
      } else if (take(/[ \t]*\(\)/y)) {
        script.functions.push(word ?? "");
        [word, words] = [undefined, []];
      } else if (take(/[ \t]+/y)) endWord();
      else {
        const operator = take(/&&|[;&|\n()]/y);
        if (operator) endCommand();
        else add(text[at++]!);
        depth += Number(operator === "(") - Number(operator === ")");
        script.hasBackground ||= operator === "&";
      }
    }
    endCommand();
    return closer === undefined && !isQuoted;
  }
  return readList() ? script : undefined;
}
