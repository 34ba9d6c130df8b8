/** The look of the HTML report and the dashboard. */
export const STYLES = `
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2230; --soft: #586174; --rule: #dfe3ea; --bad: #b42318; --good: #137a53; --warn: #8a5a00; }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #11151c; --card: #1a202b; --ink: #e6eaf2; --soft: #9aa5b8; --rule: #2c3444; --bad: #ff8a80; --good: #5fd3a2; --warn: #f2c063; }
}
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 24px 16px; max-width: 1240px; background: var(--page); color: var(--ink); font: 15px/1.45 system-ui, sans-serif; }
h1 { margin: 0; font-size: 22px; overflow-wrap: anywhere; }
h2 { margin: 0 0 8px; font-size: 15px; }
p { margin: 6px 0; overflow-wrap: anywhere; }
small, .soft { color: var(--soft); }
.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 12px; margin: 16px 0 12px; }
.figures div, section, .caution { background: var(--card); border: 1px solid var(--rule); border-radius: 10px; padding: 14px; min-width: 0; break-inside: avoid; }
.figures dt { color: var(--soft); }
.figures dd { margin: 0; }
.figures b { font-size: 28px; font-weight: 600; }
.figures small { display: block; }
.figures span { white-space: nowrap; }
.caution { border-left: 4px solid var(--warn); margin: 12px 0; }
.panels { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr)); grid-auto-flow: dense; gap: 12px; }
.wide { grid-column: 1 / -1; }
svg { display: block; width: 100%; height: auto; }
.narrow-only { display: none; }
.scroll { overflow: auto; max-height: 560px; }
table { width: 100%; border-spacing: 0; font-variant-numeric: tabular-nums; font-size: 14px; }
th, td { padding: 4px 6px; text-align: right; border-bottom: 1px solid var(--rule); white-space: nowrap; font-weight: 400; }
td small { display: block; font-size: 12px; }
thead th, thead td { position: sticky; top: 0; z-index: 1; background: var(--card); color: var(--soft); font-weight: 500; }
tr > :first-child { position: sticky; left: 0; background: var(--card); text-align: left; }
thead tr > :first-child { z-index: 2; }
.under { padding-left: 20px; color: var(--soft); }
.leading th, .leading td { font-weight: 600; }
.prose { white-space: normal; overflow-wrap: anywhere; }
.scroll:has(.matrix) { max-height: none; }
.matrix td, .matrix thead th + th { text-align: center; }
.matrix td { border: 1px solid var(--card); }
.matrix td small { color: inherit; }
.matrix thead th:first-child { white-space: normal; font-size: 12px; }
.roomy td { padding: 26px 6px; font-size: 18px; }
.roomy th { white-space: normal; overflow-wrap: anywhere; }
.better::before { content: "✓ " / ""; }
.worse::before { content: "✗ " / ""; }
.better, .worse { font-weight: 600; }
.turned thead th { vertical-align: bottom; }
.turned thead span { writing-mode: vertical-rl; rotate: 180deg; }
.verdicts { margin: 16px 0 12px; }
.alarm { border-left: 4px solid var(--bad); }
.good { color: var(--good); }
.bad, .alarm h2 { color: var(--bad); }
ul { margin: 0; padding-left: 20px; overflow-wrap: anywhere; }
:focus-visible { outline: 2px solid var(--ink); outline-offset: 2px; }
footer { margin-top: 16px; }
@media screen and (max-width: 760px) {
  body { padding: 12px 8px; }
  .figures { grid-template-columns: 1fr 1fr; gap: 8px; }
  .figures div, section, .caution { padding: 10px; }
  .narrow-only { display: block; }
  .wide-only { display: none; }
  tr > :first-child { min-width: 25vw; max-width: 42vw; white-space: normal; overflow-wrap: anywhere; }
  thead th, td:nth-child(2):not(:has(small, span)) { white-space: normal; }
}
@page { margin: 12mm; }
@media print {
  :root { --page: #fff; print-color-adjust: exact; }
  body { padding: 0; font-size: 12px; }
  .panels { display: block; }
  section { display: inline-block; width: 48%; margin: 0 .5% 8px; vertical-align: top; }
  .wide, .verdicts { display: block; width: auto; }
  .wide:has(table) { break-inside: auto; }
  h2 { break-after: avoid; }
  .scroll { overflow: visible; max-height: none; }
  table { font-size: min(10px, 1060px / var(--characters, 1)); }
  th, td { padding: .4em .6em; }
  td small { font-size: inherit; }
  tr { break-inside: avoid; }
  thead th, thead td, tr > :first-child { position: static; }
  thead th, section:not(.wide) tbody th { white-space: normal; }
  .matrix:not(.roomy) :is(td, th) { padding: .4em .2em; }
  .matrix:not(.roomy) thead th:first-child { font-size: inherit; }
}
`;
