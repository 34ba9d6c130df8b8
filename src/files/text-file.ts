import type { Range } from "./options.js";

/** Text on its way in. */
export interface TextFile {
  name: string;
  texts: AsyncGenerator<string>;
  /** Set for plain UTF-8 on a disk, where a range of bytes can be read on its own. */
  seekable?: { length: number; textIn(range: Range): AsyncGenerator<string> };
}
