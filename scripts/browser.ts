import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, type Browser } from "playwright-core";

/** The Chromium on PATH, headless. */
export async function launchChromium(): Promise<Browser> {
  const places = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = places.find((place) => existsSync(place));
  if (!executablePath) throw new Error("There is no chromium on PATH.");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
