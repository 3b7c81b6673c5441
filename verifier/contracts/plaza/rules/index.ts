import type { Topic } from "../../common/topic.js";
import { acknowledgements } from "./acknowledgements.js";
import { advisories } from "./advisories.js";
import { authority } from "./authority.js";
import { bindings } from "./bindings.js";
import { bounds } from "./bounds.js";
import { bundles } from "./bundles.js";
import { channelState } from "./channel-state.js";
import { channels } from "./channels.js";
import { commission } from "./commission.js";
import { commits } from "./commits.js";
import { deliveryHistory } from "./deliveries.js";
import { digests } from "./digests.js";
import { discovery } from "./discovery.js";
import { envelopes } from "./envelopes.js";
import { mode } from "./mode.js";
import { outputFiles } from "./output-files.js";
import { ownerFiles } from "./owner-files.js";
import { pages } from "./pages.js";
import { recovery } from "./recovery.js";
import { renewal } from "./renewal.js";
import { requests } from "./requests.js";
import { revocation } from "./revocation.js";
import { rounds } from "./rounds.js";
import { schemas } from "./schemas.js";
import { seals } from "./seals.js";
import { signatures } from "./signatures.js";
import { taskFiles } from "./task-files.js";
import { toolFiles } from "./tool-files.js";
import { unobservable } from "./unobservable.js";

export const TOPICS: readonly Topic[] = [
  requests,
  schemas,
  bounds,
  discovery,
  authority,
  bundles,
  revocation,
  signatures,
  bindings,
  digests,
  channels,
  channelState,
  renewal,
  envelopes,
  commits,
  seals,
  pages,
  deliveryHistory,
  acknowledgements,
  mode,
  rounds,
  commission,
  recovery,
  advisories,
  ownerFiles,
  toolFiles,
  taskFiles,
  outputFiles,
  unobservable,
];
