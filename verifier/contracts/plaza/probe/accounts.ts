import { describePath, type Path } from "../../../base/schema-problem.js";
import { loadSettings } from "../../../formats/files/settings-file.js";
import {
  validate as isAccountsFile,
  type Account,
  type Accounts as AccountsFile,
} from "../../../settings/accounts.schema.js";
import { idOf } from "../wire/shapes.js";

export type { Account };
export type AccountsSource = string | AccountsFile;

export interface Accounts {
  readonly connection_id: string;
  readonly visitors: readonly [Account, Account];
  readonly stranger?: Account | undefined;
}

/** What a header can carry as one word. */
const TOKEN = /^[\x21-\x7e]+$/;

export async function loadAccounts(source: AccountsSource): Promise<Accounts> {
  const { value, mistake } = await loadSettings(source, isAccountsFile, "accounts");
  const places = new Map<string, Path>();

  function distinct(path: Path, text: string): string {
    const earlier = places.get(text);
    if (earlier) throw mistake(path, `is the same as ${describePath(earlier)}; each needs its own`);
    places.set(text, path);
    return text;
  }

  function idAt(path: Path, text: string): string {
    const id = idOf(text.trim());
    if (!id) throw mistake(path, "must be a UUID");
    return distinct(path, id);
  }

  function tokenAt(path: Path, text: string): string {
    const token = text.replace(/^\s*bearer\s/i, "").trim();
    if (token === "") throw mistake(path, "is empty");
    if (!TOKEN.test(token)) throw mistake(path, "holds a space, a line break or a character outside ASCII");
    return distinct(path, token);
  }

  const accountAt = (path: Path, { visitor_id, token }: Account): Account => ({
    visitor_id: idAt([...path, "visitor_id"], visitor_id),
    token: tokenAt([...path, "token"], token),
  });

  const [one, other, ...more] = value.visitors;
  if (!one || !other || more.length > 0)
    throw mistake(["visitors"], "must list exactly the two friends; a third account goes under stranger");
  return {
    connection_id: idAt(["connection_id"], value.connection_id),
    visitors: [accountAt(["visitors", 0], one), accountAt(["visitors", 1], other)],
    stranger: value.stranger && accountAt(["stranger"], value.stranger),
  };
}
