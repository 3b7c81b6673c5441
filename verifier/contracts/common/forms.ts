// Patterns for the values in an allow-list.
export const ANY = /^/;
export const SHA256 = /^(sha-?256[-:=/]{1,2}|0x)?([0-9a-f]{64}|[\w+/-]{43}=?):?$/i;
/** Such as a state or an error's code. */
export const LABEL =
  /^([A-Za-z][a-z]{0,19}|[A-Z]{1,20})([ _.:-]?[A-Z][a-z]{2,19}|[_.:-]([a-z]{1,20}|[A-Z]{1,20}|v?\d{1,3})){0,8}$/;
