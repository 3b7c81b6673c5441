// Each diagnosis tries the usual mistakes and names the one that reproduces the bytes seen. Its phrase
// completes "Likely cause: ..." and is fixed text, so it can never hold a value from the capture.
export { diagnoseDigest, type FailedDigest } from "./diagnosis/digest.js";
export { diagnoseSeal, type FailedSeal } from "./diagnosis/seal.js";
export { diagnoseSignature, type FailedSignature } from "./diagnosis/signature.js";
