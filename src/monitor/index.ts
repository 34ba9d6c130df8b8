export type { ModelConfig, MonitorConfig } from "./config/config.js";
export { type Monitor, type MonitorOptions, startMonitor } from "./server.js";
