// What every view's answers rest on: the version of Kubernetes, and what could not be understood.
import type { VNode } from "preact";
import { BLIND_SPOT_TITLES, basisText, placeOf } from "../../src/analysis/explorer/basis.ts";
import { grouped } from "../../src/base/collections.ts";
import { countedWithCommas, formatCount } from "../../src/base/phrases.ts";
import { versionStatus } from "../../src/model/kube-version.ts";
import type { BlindSpot } from "../../src/sources/inventory/inventory.ts";
import { useExplorer } from "../context.ts";
import { BoundedTable } from "../overview/section.tsx";
import { visible } from "../parts/links.tsx";

/** A list of up to this many starts open on the overview. */
const MAX_OPEN = 5;

export function Version(): VNode {
  const { inventory } = useExplorer().model;
  return (
    <span class="badge version" title={basisText(inventory)}>
      Kubernetes {inventory.kubeVersion}
    </span>
  );
}

export function Caveat(): VNode | null {
  const { inventory } = useExplorer().model;
  if (!inventory.distribution && versionStatus(inventory.kubeVersion) !== "unverified") return null;
  return (
    <p class="card basis" role="note">
      <span class="badge warn">Note</span> {visible(basisText(inventory))}
    </p>
  );
}

export function BlindSpots({ isOverview }: { isOverview: boolean }): VNode | null {
  const { blindSpots } = useExplorer().model.inventory;
  if (blindSpots.length === 0) return null;
  const byType = [...grouped(blindSpots, ({ type }) => type)];
  const counts = byType.map(([type, alike]) => `${BLIND_SPOT_TITLES[type]}: ${formatCount(alike.length)}`);
  return (
    <details class="card basis" aria-label="Blind spots" open={isOverview && blindSpots.length <= MAX_OPEN}>
      <summary>
        <span class="badge warn">Incomplete</span> {countedWithCommas(blindSpots.length, "blind spot")} could change
        these answers. <span class="muted">{counts.join(" · ")}</span>
      </summary>
      <BoundedTable
        id="blind-spots"
        rows={byType.flatMap(([, alike]) => alike)}
        columns={[["Place", "lead"], "Blind spot"]}
        cells={cellsOf}
      />
    </details>
  );
}

function cellsOf(spot: BlindSpot): VNode[] {
  return [
    <>
      <div>{BLIND_SPOT_TITLES[spot.type]}</div>
      <bdi class="origin">{visible(placeOf(spot))}</bdi>
    </>,
    <>
      <div>{visible(spot.message)}</div>
      <div class="muted">Fix: {visible(spot.fix)}</div>
    </>,
  ];
}
