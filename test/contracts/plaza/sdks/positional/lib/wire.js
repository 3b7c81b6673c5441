const assert = require("node:assert");
const { createHash } = require("node:crypto");

function pack(tag, ...fields) {
  const chunks = [tag, ...fields].map((field) => Buffer.from(field));
  return Buffer.concat(chunks.flatMap((chunk) => [Buffer.of(chunk.length >> 8, chunk.length & 255), chunk]));
}
function u64(number) {
  assert.strictEqual(typeof number, "bigint");
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64BE(number);
  return bytes;
}
const when = (date) => u64(BigInt(date.getTime()));
const sha = (...pieces) => pieces.reduce((hash, piece) => hash.update(piece), createHash("sha256")).digest();

exports.keyProofTranscript = (signPk, boxPk, keyId, deviceId, agentId, origin, notBefore, notAfter) =>
  pack("pop", origin, agentId, deviceId, keyId, signPk, boxPk, when(notBefore), when(notAfter));
exports.keyFingerprintTranscript = (keyId, signPk, boxPk) => pack("fp", keyId, signPk, boxPk);
exports.proposalBytes = (expiry, theirFp, myFp, theirId, myId, chanId, connId, origin) =>
  pack("offer", origin, connId, chanId, myId, myFp, theirId, theirFp, when(expiry));
exports.proposalHash = (proposalTranscript, sig) => sha("signed-offer", proposalTranscript, sig);
exports.acceptBytes = (offerHash, chanId, myKeyId) => pack("accept", chanId, myKeyId, offerHash);
exports.envelopeHeaderTranscript = (msgId, chanId, round, from, to, sentAt, expiry) =>
  pack("header", chanId, u64(round), msgId, from, to, when(sentAt), when(expiry));
exports.envelopeTranscript = (ct, headerBytes) => pack("envelope", sha(headerBytes), ct);
exports.messageAckTranscript = (envHash, msgId, chanId, keyId) => pack("ack", chanId, keyId, msgId, envHash);
