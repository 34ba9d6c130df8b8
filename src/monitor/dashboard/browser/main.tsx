/*! Bundled with Preact (© Jason Miller), uPlot (© Leon Sorokin) and Papa Parse (© Matthew Holt), each under the MIT licence. */

import { render, type VNode } from "preact";
import { parameter, useAddress } from "./address.js";
import { ModelPage } from "./model-page.js";
import { OverviewPage } from "./overview.js";

function App(): VNode {
  useAddress();
  const name = parameter("model");
  return name ? <ModelPage key={name} name={name} /> : <OverviewPage />;
}

render(<App />, document.getElementById("app") as HTMLElement);
