// The picture in a pane that scrolls, so that keys, touch and focus move it as they move any page.
import type { ComponentChildren, VNode } from "preact";
import { useMemo, useRef } from "preact/hooks";
import type { Box, Graph } from "../../src/analysis/graph/graph.ts";
import { layOut, type PlacedBox } from "./layout.ts";
import { MARGIN, type Point } from "./rows.ts";
import { ArrowHeads, ArrowLabel, ArrowShape, BoxShape } from "./shapes.tsx";
import { startDrag, useZoom } from "./viewport.ts";

interface PictureProps {
  readonly graph: Graph;
  readonly selected?: string;
  readonly onChoose: (box: Box) => void;
  /** The start of the toolbar. */
  readonly children: ComponentChildren;
}

export function Picture({ graph, selected, onChoose, children }: PictureProps): VNode {
  const { width, height, boxes, arrows } = useMemo(() => layOut(graph), [graph]);
  const pane = useRef<HTMLDivElement>(null);
  const { scale, zoom, fit } = useZoom(pane, { width, height }, firstCorner(graph, boxes));
  const wheel = (event: WheelEvent): void => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(-event.deltaY / 100, { x: event.clientX, y: event.clientY });
  };
  return (
    <div class="reach-picture">
      <div class="reach-tools">
        {children}
        <button type="button" class="button" aria-label="Zoom out" onClick={() => zoom(-1)}>
          −
        </button>
        <button type="button" class="button" aria-label="Zoom in" onClick={() => zoom(1)}>
          +
        </button>
        <button type="button" class="button" onClick={fit}>
          Fit
        </button>
      </div>
      {/* Were the pane to shrink with the picture, Fit could not enlarge it again. */}
      <div class="reach-pane" style={{ height: height + 1 }} ref={pane} onWheel={wheel} onPointerDown={startDrag}>
        <svg
          width={width * scale}
          height={height * scale}
          viewBox={`0 0 ${width} ${height}`}
          aria-label="Graph of reach"
        >
          <ArrowHeads />
          {arrows.toReversed().map((placed) => (
            <ArrowShape key={placed.arrow} placed={placed} />
          ))}
          {arrows.map((placed) => (
            <ArrowLabel key={placed.arrow} placed={placed} />
          ))}
          {boxes.map((placed) => (
            <BoxShape key={placed.box.id} placed={placed} selected={placed.box.id === selected} onChoose={onChoose} />
          ))}
        </svg>
      </div>
    </div>
  );
}

/** The upper left of the way to cluster-admin, or else of the subject, either of which can lie far down a tall picture. */
function firstCorner({ boxes: [start] }: Graph, boxes: readonly PlacedBox[]): Point {
  const first = boxes.filter(({ box }) => box.marked || box === start);
  const above = start?.marked ? 2 * MARGIN : 8 * MARGIN;
  return {
    x: Math.min(...first.map(({ x, width }) => x - width / 2)) - 2 * MARGIN,
    y: Math.min(...first.map(({ y, height }) => y - height / 2)) - above,
  };
}
