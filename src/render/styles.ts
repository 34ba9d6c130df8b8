/** The look of the HTML report and the dashboard. */
export const STYLES = `
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2230; --soft: #586174; --rule: #dfe3ea; --bad: #b42318; --good: #137a53; --warn: #8a5a00; }
@media (prefers-color-scheme: dark) {
  :root { --page: #11151c; --card: #1a202b; --ink: #e6eaf2; --soft: #9aa5b8; --rule: #2c3444; --bad: #ff8a80; --good: #5fd3a2; --warn: #f2c063; }
}
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 24px 16px; max-width: 1240px; background: var(--page); color: var(--ink); font: 15px/1.45 system-ui, sans-serif; }
h1 { margin: 0; font-size: 22px; overflow-wrap: anywhere; }
h2 { margin: 0 0 8px; font-size: 15px; }
p { margin: 6px 0; overflow-wrap: anywhere; }
small, .soft, th { color: var(--soft); }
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
@media (max-width: 760px) { .narrow-only { display: block; } .wide-only { display: none; } }
.scroll { overflow: auto; max-height: 480px; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px; }
th, td { padding: 4px 6px; text-align: right; border-bottom: 1px solid var(--rule); white-space: nowrap; }
th { position: sticky; top: 0; background: var(--card); font-weight: 500; }
th:first-child, td:first-child { text-align: left; }
tfoot { font-weight: 600; }
:focus-visible { outline: 2px solid #3b7dd8; outline-offset: 2px; }
footer { margin-top: 16px; }
`;
