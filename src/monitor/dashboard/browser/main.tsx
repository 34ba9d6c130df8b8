/*! Bundled with Preact (© Jason Miller), uPlot (© Leon Sorokin) and Papa Parse (© Matthew Holt), each under the MIT licence. */

import { render, type VNode } from "preact";
import { parameter, useAddress } from "./address.js";
import { listClicked } from "./events.js";
import { ModelPage } from "./model-page.js";
import { OverviewPage } from "./overview.js";

function App(): VNode {
  useAddress();
  const name = parameter("model");
  return name ? <ModelPage key={name} name={name} /> : <OverviewPage />;
}

// The matrix is drawn by the monitor, so its buttons have no handlers of their own.
document.addEventListener("click", listClicked);
render(<App />, document.getElementById("app") as HTMLElement);
