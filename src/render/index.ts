export { type HtmlOptions, renderHtml } from "./html-report.js";
export { calibrationPlot, confusionPlot, precisionRecallPlot, rocPlot, scorePlot, timePlot } from "./plots.js";
export type { ClassNames } from "./summary.js";
export { renderText } from "./text.js";
