/** The flags of `metricfold serve`, parsed. */
export interface ServeFlags {
  port: number;
  host: string;
  state: string;
  temporary?: boolean;
  dropHistory?: boolean;
  config?: string;
  demo?: boolean;
  check?: boolean;
  testReceivers?: boolean;
}
