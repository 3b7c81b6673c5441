// Kept apart from the contracts themselves, so that an audit loads these digests only when it needs them.
import type { Edition } from "./common/drift/copy.js";
import { EDITION as happiness } from "./happiness/edition.js";
import { EDITION as plaza } from "./plaza/edition.js";

export const EDITIONS: readonly Edition[] = [happiness, plaza];
