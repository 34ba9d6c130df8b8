import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { cli, ROOT } from "./processes.js";

const withoutComments = (text) => text.replace(/\/\*\*.*?\*\//gs, "").replace(/^\s*private .*\n/gm, "");

/** A declaration file's top-level declarations and imports, by name. */
function declarationsOf(file) {
  const text = withoutComments(readFileSync(file, "utf8"));
  const own = new Map();
  const imported = new Map();
  const exported = [];
  for (const statement of text
    .split(/^(?=import|export|declare|interface|type )/m)
    .map((part) => part.replace(/\n\s*\n/g, "\n").trim())) {
    const [, keyword, names, from] = /^(import|export)(?: type)? \{(.*?)\}(?: from "(.*)")?/s.exec(statement) ?? [];
    const [, namespace, space] = /^import (?:type )?\* as (\w+) from "(\..*)"/.exec(statement) ?? [];
    const [, name] = /^(?:export )?(?:declare )?(?:class|function|interface|type|const) (\w+)/.exec(statement) ?? [];
    const target = (path) => join(dirname(file), path.replace(/\.js$/, ".d.ts"));
    const listed = names?.match(/\w+/g)?.filter((each) => each !== "type") ?? [];
    if (from?.startsWith(".")) for (const each of listed) imported.set(each, target(from));
    if (namespace)
      for (const [, each] of text.matchAll(new RegExp(`\\b${namespace}\\.(\\w+)`, "g")))
        imported.set(each, target(space));
    if (name) own.set(name, statement.replace(/^(export )?(declare )?/, ""));
    if (keyword === "export") exported.push(...listed);
    else if (name && statement.startsWith("export")) exported.push(name);
  }
  return { own, imported, exported };
}

/** Each subpath's exports, every declaration that they reach, and the command's flags. */
export async function publicApi() {
  const reached = new Map();
  const reach = (file, name) => {
    const { own, imported } = declarationsOf(file);
    const key = `${name} ${relative(ROOT, file)}`;
    if (imported.has(name)) return reach(imported.get(name), name);
    if (!own.has(name) || reached.has(key)) return;
    // A schema's type is hundreds of lines. Its fields are what matters.
    const text = own.get(name);
    reached.set(
      key,
      text.includes("v.StrictObjectSchema")
        ? `${name}: ${Array.from(text.matchAll(/readonly (\w+):/g), ([, field]) => field).join(", ")}`
        : text,
    );
    for (const word of new Set(text.match(/\b[A-Z]\w+/g))) reach(file, word);
  };
  const { exports } = JSON.parse(readFileSync(`${ROOT}package.json`, "utf8"));
  const subpaths = Object.entries(exports)
    .filter(([, entry]) => entry.types)
    .map(([subpath, { types }]) => {
      const names = declarationsOf(join(ROOT, types)).exported.sort();
      for (const name of names) reach(join(ROOT, types), name);
      return `${join("metricfold", subpath)}\n${names.map((name) => `  ${name}\n`).join("")}`;
    });
  const commands = await Promise.all(
    ["eval", "estimate", "merge", "send", "serve", "worker"].map(async (command) => {
      const flags = (await cli([command, "--help"])).stdout.match(/^ {2}--[\w-]+( <\S+>)?/gm);
      return `metricfold ${command}\n${flags.sort().join("\n")}\n`;
    }),
  );
  return [...subpaths, ...commands, ...[...reached].sort().map(([, text]) => `${text}\n`)].join("\n");
}
