export { fingerprintOf, generateSigningKey, parsePrivateKey, parsePublicKey } from "./keys.js";
export { formatIssued, openReport, signReport, type Attestation } from "./statement.js";
