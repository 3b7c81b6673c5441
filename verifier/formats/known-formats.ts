// The formats besides HAR. The first that knows a file reads it, and what none knows is read as HAR or a bare document.
import type { Format } from "./format.js";

export const FORMATS: readonly Format[] = [];
