import { usageError } from "./errors.js";

/** `what` names the argument. The text is never repeated, because it may hold a password. */
export function parseTarget(text: string, what: string): URL {
  if (!/^https?:\/\//i.test(text.trim()) || !URL.canParse(text)) {
    throw usageError(`${what} must be a URL with its scheme, such as http://127.0.0.1:8080`);
  }
  const url = new URL(text);
  if (url.username || url.password) throw usageError(`${what} must hold no user name or password`);
  return url;
}
