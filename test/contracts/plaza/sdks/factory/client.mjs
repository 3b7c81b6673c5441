// An async factory hands out the functions, and one of them is not exported at all. Hashes are in base64url.
import { createHash } from "node:crypto";

const sha256 = (text) => createHash("sha256").update(text).digest("base64url");
const lines = (fields) =>
  new TextEncoder().encode(
    Object.entries(fields)
      .map((pair) => pair.join("="))
      .join("\r\n"),
  );
const seconds = (number) => (Number.isInteger(number) && number < 2 ** 32 ? number : NaN);

function acceptancePayload(request, offer_digest) {
  return lines({ type: "accept", channel: request.channel_id, key: request.key_id, offer: offer_digest });
}

export async function createProtocol(config) {
  const start = (type) => ({ type, site: config.origin });
  const print = (b) => lines({ ...start("print"), key: b.key_id, sign: b.signing_public_key.x });
  const header = (e) =>
    lines({ ...start("header"), id: e.message_id, channel: e.channel_id, round: e.round_no });
  return {
    keyProofTranscript: (b) => lines({ ...start("proof"), key: b.key_id, box: b.encryption_public_key.x }),
    keyFingerprintTranscript: print,
    channel: {
      offer: (remote, local, channel_id, expires) =>
        lines({
          ...start("offer"),
          channel_id,
          a: sha256(print(local)),
          b: sha256(print(remote)),
          exp: seconds(expires),
        }),
      respond: async (request, digest, sign) => sign(acceptancePayload(request, digest)),
    },
    envelopeHeaderTranscript: header,
    envelopeTranscript: (e, c) => lines({ ...start("envelope"), header: sha256(header(e)), body: c }),
    messageAckTranscript: (a, d) => lines({ ...start("ack"), id: a.message_id, key: a.key_id, envelope: d }),
  };
}
