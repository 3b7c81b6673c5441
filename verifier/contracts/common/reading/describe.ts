/** Too short for a key in any encoding, and with no space, so it is no sentence either. */
const PRINTABLE_TOKEN = /^[\w.:+/=@-]{0,40}$/;

/** The kind of a value, and nothing of its content. */
export function describeKind(value: unknown): string {
  if (value === undefined) return "nothing";
  if (value === null) return "null";
  if (typeof value === "string") return `a string of ${[...value].length} characters`;
  if (Array.isArray(value)) return `an array of ${value.length}`;
  return typeof value === "object" ? "an object" : `a ${typeof value}`;
}

/** A public value from a capture, as a finding may show it. Anything that could be private shows only its kind. */
export function describeIf(isPublic: RegExp, value: unknown): string {
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  return typeof value === "string" && isPublic.test(value) ? `"${value}"` : describeKind(value);
}

export function describe(value: unknown): string {
  return describeIf(PRINTABLE_TOKEN, value);
}

export function describeStatus(status: number, code: string | undefined): string {
  return code === undefined ? `HTTP ${status}` : `HTTP ${status} with code ${describe(code)}`;
}

export function describeDigest(hex: string): string {
  return `${hex.slice(0, 16)}…`;
}

const UNITS: readonly (readonly [string, number])[] = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
];

/** Such as "7 d 0.001 s". */
export function describeDuration(milliseconds: number): string {
  let left = Math.abs(milliseconds);
  const parts: string[] = [];
  for (const [unit, size] of UNITS) {
    if (left >= size) parts.push(`${Math.floor(left / size)} ${unit}`);
    left %= size;
  }
  if (left > 0 || parts.length === 0) parts.push(`${Number((left / 1000).toFixed(9))} s`);
  return parts.join(" ");
}
