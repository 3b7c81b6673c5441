import type { About } from "../../reports/report.schema.js";
import { loadSettings } from "../formats/files/settings-file.js";
import { validate } from "./about.schema.js";

const MEMBERS = ["auditor", "client", "scope", "build", "provenance"] as const;

/** In one order and without outer blanks, so that the same words give the same report. */
export async function readAbout(source: string | About): Promise<About> {
  const { value, mistake } = await loadSettings<About>(source, validate, "about");
  const given = MEMBERS.flatMap((name) => (value[name]?.trim() ? [[name, value[name].trim()] as const] : []));
  if (given.length === 0) throw mistake([], `says nothing: give any of ${MEMBERS.join(", ")}`);
  return Object.fromEntries(given);
}
