/** A gateway writes these in place of the server's answer. */
export const GATEWAY_ERRORS: readonly number[] = [502, 504];

/** A gateway logs these when it or the client gave up waiting, and the server may have carried on. */
const GIVEN_UP = [408, 499];

export function isRefusalStatus(status: number): boolean {
  return status >= 400 && status < 500 && !GIVEN_UP.includes(status);
}
