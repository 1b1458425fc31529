// The explorer's entry point: reads the page's data and renders it.
import "./theme.css";
import { render } from "preact";
import { DATA_ELEMENT, type PageData } from "../src/analysis/explorer/page-data.ts";
import { AccessModel } from "../src/analysis/shared/access-model.ts";
import { ExplorerContext } from "./context.ts";
import { Failure } from "./frame/failure.tsx";
import { Frame } from "./frame/frame.tsx";

const root = document.getElementById("root") as HTMLElement;

function start(): void {
  const element = document.getElementById(DATA_ELEMENT);
  const { inventory, ...rest }: PageData = JSON.parse(element?.textContent ?? "");
  element?.remove();
  render(
    <ExplorerContext.Provider value={{ ...rest, model: new AccessModel(inventory) }}>
      <Frame />
    </ExplorerContext.Provider>,
    root,
  );
}

// The token is spent, and has no place in a bookmark.
if (location.search) history.replaceState(null, "", location.pathname + location.hash);
root.replaceChildren();
try {
  start();
} catch (thrown) {
  render(<Failure title="This report cannot be read" cause={thrown} />, root);
}
