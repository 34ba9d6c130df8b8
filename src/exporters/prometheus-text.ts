import type { Family, Sample } from "./samples.js";

const SUFFIXES = { counter: "_total", ratio: "_ratio", gauge: "" };

/** A family's name by Prometheus's rules. */
export function prometheusName({ name, type }: Family): string {
  return `metricfold_${name}${SUFFIXES[type]}`;
}

/** Samples in the text exposition format, for the monitor, which cannot count on prom-client being installed. */
export function prometheusText(samples: readonly Sample[]): string {
  const quoted = (text: string): string => `"${text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const blocks = new Map<Family, string>();
  for (const { family, labels, value } of samples) {
    const name = prometheusName(family);
    const head = `# HELP ${name} ${family.help}\n# TYPE ${name} ${family.type === "counter" ? "counter" : "gauge"}\n`;
    const pairs = Object.entries(labels).map(([label, text]) => `${label}=${quoted(text)}`);
    blocks.set(
      family,
      `${blocks.get(family) ?? head}${name}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value}\n`,
    );
  }
  return [...blocks.values()].join("");
}
