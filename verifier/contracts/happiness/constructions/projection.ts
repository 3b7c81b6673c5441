import type { Projection } from "../schemas/projection.schema.js";

const REWORK_BANDS = ["none", "once", "repeated"] as const;
const RUNWAY_PRESSURES = ["unknown", "comfortable", "watch", "urgent"] as const;

interface ProjectedFields extends Pick<Projection, "blocked" | "runway_pressure"> {
  rework_count: number;
}

/** The contract gives no thresholds for the bands, so they are read from their names: 0, 1, and more. */
export function projectionOf({ blocked, rework_count, runway_pressure }: ProjectedFields): Projection {
  return { blocked, rework_band: REWORK_BANDS[rework_count] ?? "repeated", runway_pressure };
}

/** Every lawful projection: few enough to try each against a digest. */
export const PROJECTIONS: readonly Projection[] = [false, true].flatMap((blocked) =>
  REWORK_BANDS.flatMap((rework_band) =>
    RUNWAY_PRESSURES.map((runway_pressure) => ({ blocked, rework_band, runway_pressure })),
  ),
);
