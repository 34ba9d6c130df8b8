export { InputError, type Place } from "./input-error.js";
export type { ReadOptions, Source } from "./options.js";
export { type FileBatch, type FileEvent, readBatches, readEvents } from "./read.js";
