// The explorer's entry point: reads the page's data and renders it.
import "./theme.css";
import { render } from "preact";
import { DATA_ELEMENT, type PageData } from "../src/analysis/explorer/page-data.ts";
import { Failure } from "./frame/failure.tsx";
import { Frame } from "./frame/frame.tsx";
import { ChosenRoot } from "./overview/roots.tsx";

const root = document.getElementById("root") as HTMLElement;

function start(): void {
  const element = document.getElementById(DATA_ELEMENT);
  const data: PageData = JSON.parse(element?.textContent ?? "");
  element?.remove();
  render(
    <ChosenRoot data={data}>
      <Frame />
    </ChosenRoot>,
    root,
  );
}

// The token is spent, and has no place in a bookmark.
if (new URLSearchParams(location.search).has("token"))
  history.replaceState(null, "", location.pathname + location.hash);
root.replaceChildren();
try {
  start();
} catch (thrown) {
  render(<Failure title="This report cannot be read" cause={thrown} />, root);
}
