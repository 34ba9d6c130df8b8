/** The input was read, but the figures are probably not what its owner means. The message gives the evidence and the way out. */
export interface Finding {
  code: string;
  message: string;
}
