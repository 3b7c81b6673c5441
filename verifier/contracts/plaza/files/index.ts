// The files and outputs of the local clients, as far as the contract lists their members.
import type { Topic } from "../../common/topic.js";
import { outputFiles } from "../rules/output-files.js";
import { ownerFiles } from "../rules/owner-files.js";
import { taskFiles } from "../rules/task-files.js";
import { toolFiles } from "../rules/tool-files.js";
import { unobservable } from "../rules/unobservable.js";
import { FILE_KINDS as KINDS } from "./kinds.js";

export { eachClientFile } from "./judge.js";
export { fileKindOf } from "./kinds.js";

export const FILE_KINDS: readonly string[] = KINDS;
export const FILE_TOPICS: readonly Topic[] = [ownerFiles, toolFiles, taskFiles, outputFiles, unobservable];
