import type { Diagnose } from "../vectors/diagnosis.js";
import { diagnoseHappiness } from "./happiness/vectors/diagnoses.js";
import { diagnosePlaza } from "./plaza/vectors/diagnoses.js";

export const DIAGNOSES: readonly Diagnose[] = [diagnoseHappiness, diagnosePlaza];
