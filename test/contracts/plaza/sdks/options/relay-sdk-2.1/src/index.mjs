export * as transcripts from "./transcripts.mjs";
