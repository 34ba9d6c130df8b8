export type { FileBatch, FileEvent } from "./batches.js";
export { InputError, type Place } from "./input-error.js";
export type { ReadOptions, Source } from "./options.js";
export { readBatches, readEvents } from "./read.js";
