import { fast } from "./fast.js";
import type { Engine, Primitives } from "./primitives.js";

/** The reference provider is loaded on demand, so that a clean audit never pays for it. */
export async function loadProvider(engine: Engine): Promise<Primitives> {
  return engine === "fast" ? fast : (await import("./reference.js")).reference;
}
