// The choice among a repository's roots. It is in the URL before the hash, as `?root=NAME`, so every link keeps it.
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { PageData, RootData } from "../../src/analysis/explorer/page-data.ts";
import { AccessModel } from "../../src/analysis/shared/access-model.ts";
import { countedWithCommas } from "../../src/base/phrases.ts";
import { ExplorerContext, useExplorer } from "../context.ts";
import { visible } from "../parts/links.tsx";
import { Section } from "./section.tsx";

const nameOf = ({ inventory }: Pick<RootData, "inventory">): string => inventory.root ?? ".";
const wantedRoot = (): string | null => new URLSearchParams(location.search).get("root");

/** Gives its children the explorer of the root that the URL names, or else of the first. */
export function ChosenRoot({ data, children }: { data: PageData; children: ComponentChildren }): VNode {
  const [wanted, setWanted] = useState(wantedRoot);
  const focused = useRef("");
  useLayoutEffect(() => {
    const follow = (): void => {
      focused.current = document.activeElement?.id ?? "";
      setWanted(wantedRoot());
    };
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);
  const root = wanted === null ? data.roots[0] : data.roots.find((each) => nameOf(each) === wanted);
  const explorer = useMemo(() => root && { ...data, ...root, model: new AccessModel(root.inventory) }, [root]);
  // The views start anew, so that nothing of another root stays in them. The control that chose it keeps the focus.
  useLayoutEffect(() => document.getElementById(focused.current)?.focus(), [root]);
  if (!root)
    return (
      <section class="card notice">
        <h1>Not found</h1>
        <p>This report has no root {visible(wanted ?? "")}. It has:</p>
        <RootButtons roots={data.roots} />
      </section>
    );
  return (
    <ExplorerContext.Provider key={nameOf(root)} value={explorer}>
      {children}
    </ExplorerContext.Provider>
  );
}

/** For the header. */
export function RootChoice(): VNode | null {
  const { roots, model } = useExplorer();
  if (roots.length === 1) return null;
  return (
    <select
      id="root-choice"
      class="root-choice"
      aria-label="Root"
      value={nameOf(model)}
      onChange={({ currentTarget }) => choose(currentTarget.value)}
    >
      {roots.map(nameOf).map((name) => (
        <option key={name} value={name}>
          {visible(name)}
        </option>
      ))}
    </select>
  );
}

/** For the overview, so that a clean root does not pass for a clean repository. */
export function Roots(): VNode | null {
  const { roots, model } = useExplorer();
  if (roots.length === 1) return null;
  return (
    <Section
      id="roots"
      title="Roots"
      hint={`The sources describe ${roots.length} clusters. Every view shows the chosen one`}
    >
      <RootButtons roots={roots} chosen={nameOf(model)} />
    </Section>
  );
}

function RootButtons({ roots, chosen }: { roots: readonly RootData[]; chosen?: string }): VNode {
  return (
    <div class="overview-roots">
      {roots.map((root, index) => {
        const [name, { violations, blindSpots }] = [nameOf(root), root.check];
        return (
          <button
            key={name}
            id={`root-${index}`}
            type="button"
            class="button"
            aria-pressed={name === chosen}
            onClick={() => choose(name)}
          >
            <bdi>{visible(name)}</bdi> <Count of={violations} noun="violation" tone="danger" />{" "}
            <Count of={blindSpots} noun="blind spot" tone="warn" />
          </button>
        );
      })}
    </div>
  );
}

function Count({ of: { length }, noun, tone }: { of: readonly unknown[]; noun: string; tone: string }): VNode | null {
  return length > 0 ? <span class={`badge ${tone}`}>{countedWithCommas(length, noun)}</span> : null;
}

function choose(root: string): void {
  history.pushState(null, "", `?${new URLSearchParams({ root })}${location.hash}`);
  dispatchEvent(new PopStateEvent("popstate"));
}
