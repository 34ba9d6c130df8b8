export type { ShardProgram } from "../evaluation/work.js";
export { type PostOptions, type PostTotals, postToMonitor } from "../monitor/client/post-to-monitor.js";
export { type SendOptions, sendToMonitor } from "../monitor/client/send-to-monitor.js";
export { type EvaluateShardsOptions, evaluateShards, startWorker, type WorkerOptions } from "./programs.js";
export type { RunningWorker } from "./worker.js";
