// Files and text for a built-in contract's own commands. They are apart from built-in.ts, so that an audit never loads them.
export type { Input } from "../../formats/exchange.js";
export { writePrivate, type Target } from "../../formats/files/output.js";
export { loadSettings } from "../../formats/files/settings-file.js";
export { readWhole } from "../../formats/files/whole-file.js";
export { isRecord } from "../../formats/har.js";
export { fileError, inputError } from "../../formats/input-error.js";
export { occurrences } from "../../formats/json-text.js";
export { MIB } from "../../formats/limits.js";
export { inert } from "../../report/inert.js";
export { counted } from "../../report/text/layout.js";
export { validate as isAccountsFile, type Account, type Accounts } from "../../settings/accounts.schema.js";
export { readOwnSettings, type KeysSource, type ProfileSource } from "../../settings/index.js";
