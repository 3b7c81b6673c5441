const BARE = /^[\w@%+:,./-][\w@%+=:,./-]*$/;
/** What a terminal hides or a CI log obeys. It is written as bytes, which bash and zsh read back. */
const UNPRINTABLE = /[\p{C}\p{Zl}\p{Zp}]|(?<=\s):(?=:)|#(?=#)/gu;

/** One word of a POSIX shell's command, which is safe to print too. */
export function shellWord(word: string): string {
  if (BARE.test(word) && !word.startsWith("::")) return word;
  if (word.search(UNPRINTABLE) < 0) return `'${word.replaceAll("'", "'\\''")}'`;
  const bytes = (text: string): string => Buffer.from(text).toString("hex").replace(/../g, "\\x$&");
  return `$'${word.replace(/['\\]/g, bytes).replace(UNPRINTABLE, bytes)}'`;
}
