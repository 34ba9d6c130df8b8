export { type EvaluateShardsOptions, evaluateShards, startWorker, type WorkerOptions } from "./programs.js";
export { type SendOptions, sendToMonitor } from "./send-to-monitor.js";
export type { ShardProgram } from "./task.js";
export type { RunningWorker } from "./worker.js";
