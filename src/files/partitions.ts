import { dirname, resolve, sep } from "node:path";
import { unescape as percentDecoded } from "node:querystring";

/** What Hive and Spark write for null. */
const NO_VALUE = "__HIVE_DEFAULT_PARTITION__";

/** The columns and values in a path such as `scored/country=DE/part-0.parquet`, outermost first. */
export function partitionsOf(file: string): [name: string, value: string | null][] {
  return dirname(resolve(file))
    .split(sep)
    .flatMap((folder) => {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(folder) ?? [];
      return name === undefined ? [] : [[percentDecoded(name), value === NO_VALUE ? null : percentDecoded(value)]];
    });
}
