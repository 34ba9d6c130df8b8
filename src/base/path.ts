const PLAIN_KEY = /^[^.[\]"'\s<>=]+$/;
const STEP = /(?:^|\.)([^.[\]]+)|\[("(?:[^"\\]|\\.)*")\]|\['([^']*)'\]|\[(\d+)\]/y;

/** The keys of a path, with null for each bare `*`. A key that is really called so is written `["*"]`. */
export function parsePattern(path: string): (string | null)[] | undefined {
  const keys: (string | null)[] = [];
  for (STEP.lastIndex = 0; STEP.lastIndex < path.length; ) {
    const step = STEP.exec(path);
    if (step === null) return undefined;
    try {
      if (step[1] === "*") keys.push(null);
      else keys.push(step[2] === undefined ? (step[1] ?? step[3] ?? step[4]) : JSON.parse(step[2]));
    } catch {
      return undefined;
    }
  }
  return keys.length > 0 ? keys : undefined;
}

/** The keys of a path such as `macro.f1` or `perClass["v1.2"].recall`. Undefined when it is not one. */
export function parsePath(path: string): string[] | undefined {
  return parsePattern(path)?.map((key) => key ?? "*");
}

/** The path of some keys: the inverse of `parsePath`. */
export function formatPath(keys: readonly string[]): string {
  return keys
    .map((key, i) => (PLAIN_KEY.test(key) ? `${i > 0 ? "." : ""}${key}` : `[${JSON.stringify(key)}]`))
    .join("");
}
