import type { AllowList } from "../../contract.js";
import { ANY, LABEL, SHA256 } from "../common/forms.js";
import { ADDRESS_PATTERN } from "./constructions/address.js";

export const ALLOW_LIST: AllowList = {
  headers: [/^x-agent-(pub|sig|nonce)$/i],
  forms: [
    // An address, or a storage key.
    new RegExp(String.raw`^([\w.:-]{0,32}/){0,4}${ADDRESS_PATTERN.source}([/:][\w.-]{0,32}){0,3}$`),
    /^(agenthappiness([.a-z-]{0,40}:v\d+)?|ag3nt-[a-z]{1,12}:v\d+)$/,
  ],
  parameters: [[/^(after|limit|week)$/, ANY]],
  members: [
    [/^(v|alg|(nonce|ciphertext|tag)_b64url|rework_band|runway_pressure|confirm|spec|target_app)$/, ANY],
    [/^id$/, /^[0-9A-Z]{20,30}$/i],
    [/^(kind|state|status|action)$/, LABEL],
    [/^(release|build)/, SHA256],
  ],
  replyMembers: [
    // A cursor is opaque, and a report's id has no given form. Both come back in signed URLs.
    [/^(id|caller|status_url|(report|feedback|request|receipt)_?id|next(_?(after|cursor|page))?)$/i, ANY],
    [/id$|ids$|checkin|record|item|key/i, /^[0-9A-HJKMNP-TV-Z]{26}$/],
    [/digest|sha|hash|checksum|fingerprint|etag|envelope|content|canonical/i, SHA256],
    [/rev(ision)?$|ver(sion)?$/i, /^\d{1,15}$/],
    [/code$|^(error|reason|consistency|type|result|outcome)$|schema|state$|status$/i, LABEL],
    [/^contract$/, /^# Agent Happiness/],
  ],
  prose: [[/^(subject|body|expected|observed|reason)$/, ANY]],
  replyProse: [
    [/limit|caveat|note|notice|disclaim|warn|message|descr|detail|hint|revocation/i, ANY],
    [ANY, /retract|recall|already|cached|copie[sd]|fetched|irrevers|take back|withdraw|undo/i],
    [ANY, /\/api\/feedback|\/\.well-known\/|^https:\/\/fullyagentnativeapps\.com/i],
  ],
  signedMembers: [],
  documents: [
    /^\/\.well-known\/(agenthappiness|fullyagentnativeapps)\.json(\?|$)/,
    // Health is not one, since it may show a deployment's settings or echo the request.
    /^(\/api|\/\.well-known)?\/(privacy(-contract)?(\.json)?|aggregates\/weekly)(\?|$)/,
    // The client's files, whose digests discovery lists.
    /^[^?]*(\.(m?js|md|tgz)|\/package\.json)(\?|$)/,
  ],
};
