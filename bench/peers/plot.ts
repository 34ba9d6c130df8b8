import { chart, line } from "../../src/render/chart.js";
import { html } from "../../src/render/markup.js";

const [WIDTH, HEIGHT, ACROSS] = [250, 190, 4];
const [OWN, BOUND, PEER] = ["#3b7dd8", "#8c8c8c", "#e08a1e"];
const FLOOR = -9;
const X = {
  name: "state size",
  from: 3.6,
  to: 6.5,
  ticks: [
    [4, "10 kB"],
    [5, "100 kB"],
    [6, "1 MB"],
  ],
};
const Y = {
  name: "AUC error",
  from: FLOOR,
  to: 0,
  ticks: [
    [0, "1"],
    [-3, "1e-3"],
    [-6, "1e-6"],
    [FLOOR, "≤1e-9"],
  ],
};
const LEGEND = [
  ["metricfold's error", OWN],
  ["the bound that it states", BOUND],
  ["torchmetrics' error, at 200 and 10,000 thresholds", PEER],
];

/** One small chart for each set of scores, on log scales. */
export function errorPlot(results) {
  const place = (i) => `translate(${10 + (i % ACROSS) * WIDTH} ${50 + Math.floor(i / ACROSS) * (HEIGHT + 14)})`;
  const panels = results.map(({ name, simulated, own, torch }, i) => {
    const series = [own.map(({ bytes, bound }) => ({ bytes, error: bound })), torch, own];
    const { text } = chart({ title: name, x: X, y: Y, width: WIDTH, plotHeight: HEIGHT - 66 }, (scales) =>
      series.map((points, k) => {
        const colour = [BOUND, PEER, OWN][k];
        const logs = points.map(({ bytes, error }) => [Math.log10(bytes), Math.max(FLOOR, Math.log10(error))]);
        return html`${line(logs, scales, { colour })}${logs.map(([x, y]) => html`<circle cx="${scales.x(x)}" cy="${scales.y(y)}" r="3" fill="${colour}"/>`)}`;
      }),
    );
    const title = html`<text x="54" y="14" font-weight="600">${name}${simulated && ", simulated"}</text>`.text;
    return `<g transform="${place(i)}">${title}${text.replace("<svg ", `<svg width="${WIDTH}" height="${HEIGHT}" `)}</g>`;
  });
  const legend = LEGEND.map(
    ([name, colour], k) =>
      html`<circle cx="${70 + k * 230}" cy="24" r="5" fill="${colour}"/><text x="${82 + k * 230}" y="29" font-size="14">${name}</text>`
        .text,
  );
  const height = 60 + Math.ceil(results.length / ACROSS) * (HEIGHT + 14);
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${ACROSS * WIDTH + 20} ${height}" color="#1b2230" fill="currentColor" font-family="system-ui, sans-serif" font-size="12"><title>AUC error against state size</title><rect width="100%" height="100%" fill="#fff"/>${legend.join("")}${panels.join("\n")}</svg>\n`;
}
