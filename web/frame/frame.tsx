// What every view has around it.
import "./frame.css";
import type { VNode } from "preact";
import { useErrorBoundary, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { basisText } from "../../src/analysis/explorer/basis.ts";
import { countedWithCommas } from "../../src/base/phrases.ts";
import { useExplorer } from "../context.ts";
import { RootChoice } from "../overview/roots.tsx";
import { visible } from "../parts/links.tsx";
import { canHref, OVERVIEW_HREF, type Route, routeOf, usePath } from "../routes.ts";
import { SearchBox } from "../search/search-box.tsx";
import { useArrival } from "./arrival.ts";
import { BlindSpots, Caveat, Version } from "./basis.tsx";
import { Failure } from "./failure.tsx";
import { ThemeToggle } from "./theme-toggle.tsx";
import { pageOf, titleOf, View } from "./view.tsx";
import "./narrow.css";

export function Frame(): VNode {
  const path = usePath();
  const route = useMemo(() => routeOf(path), [path]);
  const main = useRef<HTMLElement>(null);
  useArrival(route, main);
  useLayoutEffect(() => {
    document.title = `${titleOf(route)} · kubevouch`;
  }, [route]);
  return (
    <>
      <button type="button" class="button skip" onClick={() => main.current?.focus()}>
        Skip to content
      </button>
      <Header view={route.view} />
      <main ref={main} tabIndex={-1} aria-label={titleOf(route)}>
        <Caveat />
        <BlindSpots isOverview={route.view === "overview"} />
        <Guarded key={pageOf(route)} route={route} />
      </main>
      <Footer />
    </>
  );
}

function Guarded({ route }: { route: Route }): VNode {
  const [error, reset] = useErrorBoundary((thrown) => console.error(thrown));
  const failed = useRef(route);
  if (!error) failed.current = route;
  // An error in one tab must not stay on screen in another tab of the same page.
  useLayoutEffect(() => {
    if (failed.current !== route) reset();
  });
  return error ? <Failure title="This view failed" cause={error} /> : <View route={route} />;
}

function Header({ view }: { view: Route["view"] }): VNode {
  const current = (own: Route["view"]): "page" | undefined => (view === own ? "page" : undefined);
  return (
    <header class="top">
      <span class="brand">kubevouch</span>
      <nav aria-label="Views">
        <a href={OVERVIEW_HREF} aria-current={current("overview")}>
          Overview
        </a>
        <a href={canHref()} aria-current={current("can")}>
          Can this subject…?
        </a>
      </nav>
      <SearchBox />
      <Sources />
      <RootChoice />
      <Version />
      <ThemeToggle />
    </header>
  );
}

function Sources(): VNode {
  const { sources } = useExplorer();
  return (
    <span class="sources" title={sources.join("\n")}>
      <bdi>{sources.join(", ")}</bdi>
    </span>
  );
}

function Footer(): VNode {
  const { model, sources, readAt } = useExplorer();
  const { items } = model.inventory;
  const defaults = useMemo(() => items.filter(({ origin }) => origin.from === "defaults").length, [items]);
  return (
    <footer class="bottom">
      Kept {countedWithCommas(items.length - defaults, "object")} for access, read from <bdi>{sources.join(", ")}</bdi>{" "}
      on <time dateTime={readAt}>{readAt.slice(0, 16).replace("T", " at ")} UTC</time>
      {defaults > 0 && `, and added ${defaults} of Kubernetes' defaults`}. The answers are those of the Node and RBAC
      authorizers. {visible(basisText(model.inventory))} This page holds no Secret values.
    </footer>
  );
}
