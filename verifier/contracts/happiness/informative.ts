import type { OtherSources } from "../common/drift/accounting.js";
import { launch, threats } from "./sources.js";

export const OTHER_SOURCES: OtherSources = {
  further: {},
  informative: {
    "It names the version of the contract's own file.": ["/v"],
    "It only introduces a list.": [threats(1), threats(8)],
    "It names a threat against which nothing is promised.": [
      threats(9),
      threats(12),
      threats(14),
      threats(16),
    ],
    "It reports on the release and its uptake, and asks nothing of either party.": [launch(1), launch(3)],
  },
};
