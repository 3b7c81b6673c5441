// Loaded by --require into every process and worker thread of a recorded program.
import { syncBuiltinESMExports } from "node:module";
import { PREIMAGES_VARIABLE } from "../messages.js";
import { collectCandidates } from "./byte-strings.js";
import { followChildren } from "./children.js";
import { tapHttp } from "./http.js";
import { tapHttp2 } from "./http2.js";
import { watchSockets } from "./sockets.js";
import { openChannel, send } from "./tap.js";
import { tapUndici } from "./undici.js";

if (openChannel()) {
  tapUndici();
  tapHttp();
  tapHttp2();
  watchSockets();
  followChildren();
  if (process.env[PREIMAGES_VARIABLE]) {
    collectCandidates((source, { buffer, byteOffset, length }) =>
      send({ type: "candidate", source, bytes: Buffer.from(buffer, byteOffset, length).toString("base64") }),
    );
  }
  syncBuiltinESMExports();
}
