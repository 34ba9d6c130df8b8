export type { ModelConfig, MonitorConfig } from "./config.js";
export { type Monitor, type MonitorOptions, startMonitor } from "./server.js";
