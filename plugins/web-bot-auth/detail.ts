// What a report may show of an exchange. The pages that an agent visits are its own affair, so only the origin shows.
import type { Detail, Exchange, HeaderMap } from "../../verifier/contract.js";
import { isWellKnown, WELL_KNOWN } from "./keys.js";
import { THUMBPRINT } from "./shared.js";
import { signaturesIn } from "./signatures.js";

const WORD = /^@?[a-z][a-z0-9-]{0,31}$/;
const PUBLIC_PARAMETERS = new Map([
  ["created", /^[\d.-]{1,16}$/],
  ["expires", /^[\d.-]{1,16}$/],
  ["alg", WORD],
  ["tag", /^[a-z-]{1,40}$/],
  ["keyid", THUMBPRINT],
]);
const ORIGIN_ALONE = /^([\w-]{1,20}=)?"?https?:\/\/[\w.:-]{1,80}\/?"?$/;
const MOST_SHOWN = 12;

function word(text: unknown): string {
  return typeof text === "string" && WORD.test(text) ? text : "…";
}

/** Written anew from what parses, so that nothing else of the header can come through. */
function inputsOf(headers: HeaderMap = new Map()): string | undefined {
  const texts = signaturesIn(headers)
    .slice(0, MOST_SHOWN)
    .map(({ label, covered, parameters }) => {
      const components = covered
        .slice(0, MOST_SHOWN)
        .map(([name, own]) => `"${word(name)}"${own.size > 0 ? ";…" : ""}`);
      const values = Object.entries(parameters)
        .slice(0, MOST_SHOWN)
        .map(([name, value]) => {
          const isPublic = typeof value !== "object" && PUBLIC_PARAMETERS.get(name)?.test(String(value));
          return `;${word(name)}=${isPublic ? JSON.stringify(value) : "…"}`;
        });
      return `${word(label)}=(${components.join(" ")})${values.join("")}`;
    });
  return texts.join(", ") || undefined;
}

export function detailOf(exchange: Exchange): Detail {
  const { origin, headers, reply } = exchange;
  return {
    url: origin + (isWellKnown(exchange) ? WELL_KNOWN : "/…"),
    headers: {
      "/request/headers/signature-input": inputsOf(headers),
      "/request/headers/signature-agent": ORIGIN_ALONE.exec(headers.get("signature-agent") ?? "")?.[0],
      "/response/headers/signature-input": inputsOf(reply?.headers),
    },
  };
}
