// The picture in a pane that scrolls, so that keys, touch and focus move it as they move any page.
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Box, Graph } from "../../src/analysis/graph/graph.ts";
import { layOut } from "./layout.ts";
import { ArrowHeads, ArrowLabel, ArrowShape, BoxShape } from "./shapes.tsx";

interface PictureProps {
  readonly graph: Graph;
  readonly selected?: string;
  readonly onChoose: (box: Box) => void;
  /** The start of the toolbar. */
  readonly children: ComponentChildren;
}

const [SMALLEST, LEGIBLE, COMFORTABLE, LARGEST] = [0.15, 0.75, 1, 2.5];
const ZOOM = 1.25;

export function Picture({ graph, selected, onChoose, children }: PictureProps): VNode {
  const { width, height, boxes, arrows } = useMemo(() => layOut(graph), [graph]);
  const pane = useRef<HTMLDivElement>(null);
  const [scale, setScale] = useState(1);
  const zoom = (factor: number): void => setScale(Math.min(LARGEST, Math.max(SMALLEST, scale * factor)));
  const across = (): number => Math.min(COMFORTABLE, ((pane.current?.clientWidth ?? width) - 1) / width);
  const fit = (): void => setScale(Math.min(across(), ((pane.current?.clientHeight ?? height) - 1) / height));
  useLayoutEffect(() => setScale(Math.max(LEGIBLE, across())), [width]);
  const wheel = (event: WheelEvent): void => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(ZOOM ** (-event.deltaY / 100));
  };
  return (
    <div class="reach-picture">
      <div class="reach-tools">
        {children}
        <button type="button" class="button" aria-label="Zoom out" onClick={() => zoom(1 / ZOOM)}>
          −
        </button>
        <button type="button" class="button" aria-label="Zoom in" onClick={() => zoom(ZOOM)}>
          +
        </button>
        <button type="button" class="button" onClick={fit}>
          Fit
        </button>
      </div>
      <div class="reach-pane" ref={pane} onWheel={wheel} onPointerMove={drag}>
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

function drag({ buttons, pointerType, currentTarget, movementX, movementY }: PointerEvent): void {
  if (buttons === 1 && pointerType === "mouse") (currentTarget as Element).scrollBy(-movementX, -movementY);
}
