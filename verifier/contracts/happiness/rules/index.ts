import type { Topic } from "../../common/topic.js";
import { advisories } from "./advisories.js";
import { aggregate } from "./aggregate.js";
import { authentication } from "./authentication.js";
import { checkin } from "./checkin.js";
import { client } from "./client.js";
import { consent } from "./consent.js";
import { create } from "./create.js";
import { deletion } from "./deletion.js";
import { digest } from "./digest.js";
import { discovery } from "./discovery.js";
import { envelope } from "./envelope.js";
import { feedbackLifecycle } from "./feedback-lifecycle.js";
import { feedbackRequest } from "./feedback-request.js";
import { idTime } from "./id-time.js";
import { intake } from "./intake.js";
import { nonces } from "./nonces.js";
import { partialDeletion } from "./partial-deletion.js";
import { projection } from "./projection.js";
import { reads } from "./reads.js";
import { receipts } from "./receipts.js";
import { record } from "./record.js";
import { recount } from "./recount.js";
import { refusals } from "./refusals.js";
import { replies } from "./replies.js";
import { revisions } from "./revisions.js";
import { seal } from "./seal.js";
import { secrecy } from "./secrecy.js";
import { traversal } from "./traversal.js";
import { unobservable } from "./unobservable.js";

export const TOPICS: readonly Topic[] = [
  authentication,
  nonces,
  replies,
  intake,
  discovery,
  seal,
  checkin,
  secrecy,
  envelope,
  idTime,
  record,
  digest,
  create,
  consent,
  revisions,
  projection,
  aggregate,
  recount,
  reads,
  traversal,
  refusals,
  deletion,
  receipts,
  partialDeletion,
  feedbackRequest,
  feedbackLifecycle,
  client,
  advisories,
  unobservable,
];
