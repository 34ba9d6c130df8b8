// A list of scores is read in the order of `classes`. This finds a file that gives each row's own order beside it.

import { show, showList, unlessRefused } from "../base/errors.js";
import { formatPath, parsePath } from "../base/path.js";
import { className } from "../input/classes.js";
import { structureIn } from "../input/nested.js";
import { type Column, type Columns, Finder, valueIn } from "./columns.js";
import { InputError } from "./input-error.js";
import type { ReadOptions } from "./options.js";
import type { Row, Table } from "./table.js";

/** How many rows are looked at. */
const ROWS = 200;

function listIn(row: Row, column: Column): unknown[] | undefined {
  const value = unlessRefused(() => structureIn(column.name, valueIn(row, column)));
  return Array.isArray(value) && value.length > 1 && typeof value[0] !== "object" ? value : undefined;
}

/** The columns beside one: the table's own or, for a nested one, the fields of what holds it. */
function namesBeside(scores: Column, table: Table, finder: Finder, row: Row): string[] {
  const parent = scores.inner ? (parsePath(scores.name) ?? []).slice(0, -1) : [];
  if (parent.length === 0)
    return table.textLists ?? table.names.filter((name) => table.names.indexOf(name) === table.names.lastIndexOf(name));
  const holder = finder.find("scores", parent.length > 1 ? formatPath(parent) : parent[0]);
  const fields = Object.keys(Object(holder && structureIn(holder.name, valueIn(row, holder))));
  return fields.map((field) => formatPath([...parent, field]));
}

/** Whether rows of names and scores can be read by the declared classes: the names are those, or rank the scores. */
function agrees(rows: readonly [names: string[], scores: unknown[]][], classes: readonly string[]): boolean {
  const isRanking = ([names, scores]: (typeof rows)[number]): boolean =>
    names.map((name) => Number(scores[classes.indexOf(name)])).every((score, k, all) => k === 0 || score <= all[k - 1]);
  return rows.every(([names]) => names.every((name, k) => name === classes[k])) || rows.every(isRanking);
}

/** Parquet's rows have only the columns that were asked for, so its first are read again with its lists of text. */
async function withTextLists(table: Table, scores: Column, sample: readonly Row[]): Promise<readonly Row[]> {
  const { textLists = [] } = table;
  if (textLists.length === 0) return sample;
  for await (const { rows } of table.rowsIn?.({ start: 0, end: ROWS }, [scores.key ?? "", ...textLists]) ?? [])
    return rows as Row[];
  return sample;
}

/** Throws if the first rows have a list of classes beside their list of scores, and would be read in another order. */
export async function checkScoreLists(
  file: string,
  table: Table,
  { scores, scoreClasses }: Columns,
  sample: readonly Row[],
  options: ReadOptions,
): Promise<void> {
  if (!scores || Array.isArray(scores) || scoreClasses) return;
  const withList = (rows: readonly Row[]): Row[] => rows.slice(0, ROWS).filter((row) => listIn(row, scores));
  const rows = withList(sample).length > 0 ? withList(await withTextLists(table, scores, sample)) : [];
  if (rows.length === 0) return;
  const finder = new Finder(file, table, options.optionNames);
  const classes = options.classes?.map(String);
  const isClass = (name: string): boolean => classes?.includes(name) ?? Number.isNaN(Number(name));
  const givesOrder = (name: string): boolean => {
    const column = finder.find("scoreClasses", name);
    const lists = rows.map((row): [string[], unknown[]] => [
      (column && listIn(row, column))?.map((item) => className(String(item))) ?? [],
      listIn(row, scores) ?? [],
    ]);
    const areClasses = lists.every(([names, own]) => new Set(names).size === own.length && names.every(isClass));
    return areClasses && !(classes && agrees(lists, classes));
  };
  const found = namesBeside(scores, table, finder, rows[0]).filter((name) => name !== scores.name && givesOrder(name));
  if (found.length === 0) return;
  throw new InputError(
    file,
    `the scores in ${show(scores.name)} seem to be in the order of the classes that each row lists in ${showList(found)}. Name that column with the ${finder.optionOf("scoreClasses")} option.`,
  );
}
