/** From about this many keys on, V8 makes and reads a hash table several times faster than its usual objects. */
const MANY_KEYS = 64;

/** `Object.fromEntries`, for entries that may be as many as a model has classes. */
export function recordOf<Value>(entries: readonly (readonly [string, Value])[]): Record<string, Value> {
  if (entries.length < MANY_KEYS) return Object.fromEntries(entries);
  // An object with no prototype is a hash table, and "__proto__" is a key like any other in it.
  const record: Record<string, Value> = Object.create(null);
  for (const [key, value] of entries) record[key] = value;
  return Object.setPrototypeOf(record, Object.prototype);
}
