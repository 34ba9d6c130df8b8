// The dashboard's script. It is served as this one file, so it may import types alone.

import type { ConfusionAt } from "../../../metrics/curves.js";
import type { View } from "../view.js";

/** The least time between two redraws, and the most. */
const FASTEST = 700;
const SLOWEST = 2500;
const TIMEOUT = 8000;

const element = <Kind extends HTMLElement>(id: string): Kind => document.getElementById(id) as Kind;
const picker = element<HTMLSelectElement>("model");
const slider = element<HTMLInputElement>("threshold");
/** Without any credentials in the page's own address, which fetch refuses. */
const base = new URL(".", location.origin + location.pathname).href;

let model = new URLSearchParams(location.search).get("model") ?? undefined;
/** The range and slice in the page's address, as an alert's link gives them. */
let narrowing = [...new URLSearchParams(location.search)].filter(([name]) => /^(from$|to$|slice\.)/.test(name));
let stream: EventSource | undefined;
let lastDrawn = 0;
let timer: number | undefined;
let drawing = false;
let asked = 0;

const urlOf = (name: string, route: string): string => `${base}v1/models/${encodeURIComponent(name)}/${route}`;

const narrowed = (route: string, ...more: string[][]): string =>
  `${route}?${new URLSearchParams([...narrowing, ...more])}`;

async function get<Answer>(url: string): Promise<Answer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT) });
  if (!response.ok) throw new Error(`${response.status}`);
  return response.json();
}

/** Swaps a region's content, and keeps the focus and the scroll of its tables. */
function replace(region: HTMLElement, content: string): void {
  const tables = (): HTMLElement[] => [...region.querySelectorAll<HTMLElement>(".scroll")];
  const before = new Map(tables().map((table) => [table.ariaLabel, [table.scrollLeft, table.scrollTop]]));
  const focused = region.contains(document.activeElement) ? document.activeElement?.ariaLabel : undefined;
  region.innerHTML = content;
  for (const table of tables()) {
    [table.scrollLeft, table.scrollTop] = before.get(table.ariaLabel) ?? [0, 0];
    if (table.ariaLabel === focused) table.focus({ preventScroll: true });
  }
}

async function showCounts(): Promise<void> {
  if (model === undefined) return;
  const turn = ++asked;
  element("threshold-value").textContent = slider.value;
  const counts = await get<ConfusionAt>(urlOf(model, narrowed("confusion", ["threshold", slider.value])));
  if (turn !== asked) return;
  const share = (others: number): string =>
    counts.tp + others > 0 ? (counts.tp / (counts.tp + others)).toFixed(3) : "n/a";
  for (const [id, value] of Object.entries(counts)) element(id).textContent = String(+value.toPrecision(12));
  element("precision").textContent = share(counts.fp);
  element("recall").textContent = share(counts.fn);
}

function showWelcome(name: string, sample: string): void {
  const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
  const line = `curl ${quoted(urlOf(name, "events"))} -d ${quoted(sample)}`;
  // Writing it again would undo a selection.
  if (element("curl").textContent !== line) element("curl").textContent = line;
}

async function draw(): Promise<void> {
  const names = (await get<{ name: string }[]>(`${base}v1/models`)).map(({ name }) => name);
  if (model === undefined || !names.includes(model)) choose(names[0]);
  if (JSON.stringify(names) !== JSON.stringify([...picker.options].map(({ value }) => value)))
    picker.replaceChildren(...names.map((name) => new Option(name, name)));
  picker.value = model ?? "";
  element("picker").hidden = model === undefined;
  const drawn = model;
  const view =
    drawn === undefined
      ? { top: "", rest: "", sample: '[{"label":1,"score":0.9}]' }
      : await get<View>(urlOf(drawn, narrowed("view")));
  if (drawn !== model) return;

  element("welcome").hidden = view.sample === undefined;
  element("model-view").hidden = view.sample !== undefined;
  if (view.sample !== undefined) showWelcome(model ?? "my-model", view.sample);
  replace(element("top"), view.top);
  replace(element("rest"), view.rest);
  if (model !== undefined && (!stream || stream.readyState === EventSource.CLOSED)) {
    stream = new EventSource(urlOf(model, "stream"));
    for (const event of ["report", "window", "alert", "error"]) stream.addEventListener(event, () => drawSoon(FASTEST));
  }
  const fresh = element("slider").hidden;
  element("slider").hidden = !view.slider;
  if (!view.slider) return;
  const { min, max, value } = view.slider;
  Object.assign(slider, { min, max, step: 10 ** Math.floor(Math.log10((max - min) / 100)) }, fresh && { value });
  await showCounts();
}

function choose(name: string | undefined): void {
  model = name;
  narrowing = [];
  stream?.close();
  element("slider").hidden = true;
}

async function refresh(): Promise<void> {
  drawing = true;
  const live = await draw().then(
    () => true,
    () => false,
  );
  const text = live ? "Connected" : "Disconnected, retrying";
  if (element("link").textContent !== text) element("link").textContent = text;
  element("link").classList.toggle("down", !live);
  document.body.classList.toggle("stale", !live);
  [drawing, lastDrawn] = [false, performance.now()];
  drawSoon(SLOWEST);
}

function drawSoon(gap: number): void {
  if (drawing) return;
  clearTimeout(timer);
  timer = window.setTimeout(refresh, lastDrawn + gap - performance.now());
}

picker.addEventListener("change", () => {
  choose(picker.value);
  history.replaceState(null, "", `?model=${encodeURIComponent(picker.value)}`);
  drawSoon(0);
});
slider.addEventListener("input", () => showCounts().catch(() => drawSoon(0)));
element("copy").addEventListener("click", async () => {
  // A page on plain HTTP has no clipboard unless it is on loopback, so the line is selected as well.
  getSelection()?.selectAllChildren(element("curl"));
  await navigator.clipboard?.writeText(element("curl").textContent ?? "");
});
refresh();
