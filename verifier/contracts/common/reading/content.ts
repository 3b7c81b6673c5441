import { isTooComplex } from "../../../base/json-text.js";
import type { Member } from "../../../base/members.js";
import { parseJsonBody, type Body, type Exchange } from "../../../contract.js";

export const REQUEST_URL = "/request/url";
export const STATUS = "/response/status";
export const REQUEST_BODY = "/request/body";
export const REPLY_BODY = "/response/body";

/** A body as the rules see it. It is `invalid` only when it is known to be whole and is not JSON. */
export type Content =
  | { readonly state: "json"; readonly root: Member; readonly text: string }
  | { readonly state: "invalid" | "lost"; readonly root?: undefined; readonly text: string };

export function jsonContent(pointer: string, value: unknown, text: string): Content {
  return { state: "json", root: { name: pointer, value, parent: undefined }, text };
}

export const NO_CONTENT: Content = { state: "lost", text: "" };

export function contentOf(body: Body | undefined, pointer: string): Content {
  if (!body) return NO_CONTENT;
  const { state, text } = body;
  const parsed = text === "" ? undefined : parseJsonBody(body);
  if (parsed) return jsonContent(pointer, parsed.value, text);
  return { state: state === "whole" && !isTooComplex(text) ? "invalid" : "lost", text };
}

export interface Bodies {
  readonly request: Content;
  readonly reply: Content;
}

export function bodiesOf({ body, reply }: Exchange): Bodies {
  return { request: contentOf(body, REQUEST_BODY), reply: contentOf(reply?.body, REPLY_BODY) };
}
