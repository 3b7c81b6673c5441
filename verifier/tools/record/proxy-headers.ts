// Headers stay a list in the sender's order and spelling, so that repeats survive.
export type HeaderList = readonly (readonly [name: string, value: string])[];

/** These describe one connection, not the message (RFC 9110, section 7.6.1). */
const HOP_BY_HOP =
  /^(connection|keep-alive|proxy-(auth.*|connection)|te|trailer|transfer-encoding|upgrade)$/i;
/** The proxy names the target itself, and holds the whole body before it sends any. */
const SET_BY_PROXY = /^(host|expect|content-length)$/i;
const FRAMING = /^(content-length|transfer-encoding)$/i;
const USUALLY_BODILESS = new Set(["GET", "HEAD", "DELETE", "OPTIONS"]);

export function headerList(raw: readonly string[]): HeaderList {
  return raw.flatMap((name, index) => (index % 2 === 0 ? [[name, raw[index + 1]!] as const] : []));
}

export function endToEnd(headers: HeaderList): HeaderList {
  const listed = headers
    .filter(([name]) => name.toLowerCase() === "connection")
    .flatMap(([, value]) => value.toLowerCase().split(/\s*,\s*/));
  return headers.filter(([name]) => !HOP_BY_HOP.test(name) && !listed.includes(name.toLowerCase()));
}

export function headersForTarget(target: URL, method: string, sent: HeaderList, length: number): HeaderList {
  const hasBody = !USUALLY_BODILESS.has(method) || sent.some(([name]) => FRAMING.test(name));
  return [
    ["Host", target.host],
    ...endToEnd(sent).filter(([name]) => !SET_BY_PROXY.test(name)),
    ...(hasBody ? [["Content-Length", String(length)] as const] : []),
  ];
}
