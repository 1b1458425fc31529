// The boxes and arrows of the picture.
import type { VNode } from "preact";
import type { Box, Family } from "../../src/analysis/graph/graph.ts";
import { labelText } from "../../src/analysis/graph/labels.ts";
import { visible } from "../parts/links.tsx";
import { ICON, LABEL_LINE, LINE, PADDING, type PlacedArrow, type PlacedBox } from "./layout.ts";

/** Strokes in a square of 13. */
const ICONS: Readonly<Record<Family, string>> = {
  node: "M1 1.5h11v4H1zM1 7.5h11v4H1zM3 3.5h1M3 9.5h1",
  workload: "M6.5.8l5 2.7v6l-5 2.7-5-2.7v-6zM1.5 3.5l5 2.7 5-2.7M6.5 6.2v6",
  account: "M1.5 4h10v7.5h-10zM6.5 4V1.2M4.5 7v1.3M8.5 7v1.3",
  user: "M4 3.7a2.5 2.5 0 105 0 2.5 2.5 0 10-5 0M1.5 12c0-5 10-5 10 0",
  group: "M2.5 4a2 2 0 104 0 2 2 0 10-4 0M.5 11.5c0-4.5 8-4.5 8 0M8.5 2c2.5.3 2.5 3.7 0 4M10 8.3c1.5.4 2.5 1.5 2.5 3.2",
  role: "M6.5.8l5 1.7v4c0 3-2.5 4.8-5 5.7-2.5-.9-5-2.7-5-5.7v-4z",
  secret: "M2 5.5h9V12H2zM4 5.5v-2a2.5 2.5 0 015 0v2M6.5 8v1.5",
  object: "M2.5 1h5l3 3v8h-8zM7.5 1v3h3",
  goal: "M6.5 1l6 11H.5zM6.5 5v3M6.5 9.9v.2",
};

interface BoxProps {
  readonly placed: PlacedBox;
  readonly selected: boolean;
  readonly onChoose: (box: Box) => void;
}

export function BoxShape({ placed, selected, onChoose }: BoxProps): VNode {
  const { box, caption, name, place, x, y, width, height } = placed;
  const text = visible(labelText(box));
  const baseline = (line: number): number => PADDING + 10 + line * LINE + (line > 0 ? 1 : 0);
  const press = (event: KeyboardEvent): void => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    onChoose(box);
  };
  return (
    // biome-ignore lint/a11y/useSemanticElements: SVG has no button element
    <g
      id={`reach-${box.id}`}
      class={`reach-box reach-${box.family}${box.marked ? " marked" : ""}${box.members ? " many" : ""}`}
      transform={`translate(${x - width / 2},${y - height / 2})`}
      role="button"
      tabindex={0}
      aria-label={box.marked ? `${text}, on the way to cluster-admin` : text}
      aria-expanded={selected}
      onClick={() => onChoose(box)}
      onKeyDown={press}
    >
      <title>{text}</title>
      <rect class="reach-ring" x={-4} y={-4} width={width + 8} height={height + 8} rx={10} />
      {box.members && <rect class="reach-face" x={4} y={4} width={width} height={height} rx={7} />}
      <rect class="reach-face" width={width} height={height} rx={7} />
      <path class="reach-icon" d={ICONS[box.family]} transform={`translate(${PADDING},${PADDING - 1})`} />
      <text class="reach-caption" x={PADDING + ICON} y={baseline(0)}>
        {caption}
      </text>
      {name.map((line, index) => (
        <text key={index} class="reach-name" x={PADDING} y={baseline(index + 1)}>
          {line}
        </text>
      ))}
      {place.map((line, index) => (
        <text key={index} x={PADDING} y={baseline(name.length + index + 1)}>
          {line}
        </text>
      ))}
    </g>
  );
}

export function ArrowShape({ placed: { arrow, route } }: { placed: PlacedArrow }): VNode {
  const tone = arrow.marked ? "marked" : "plain";
  return (
    <path
      class={`reach-arrow ${tone}${arrow.assumed ? " assumed" : ""}`}
      d={route}
      marker-end={`url(#reach-head-${tone})`}
    />
  );
}

export function ArrowLabel({ placed: { arrow, lines, x, y } }: { placed: PlacedArrow }): VNode {
  const lift = arrow.number ? 14 : 6;
  return (
    <g class={`reach-label${arrow.marked ? " marked" : ""}`} transform={`translate(${x},${y})`}>
      <title>{arrow.label}</title>
      {lines.map((line, index) => (
        <text key={index} y={(index + 1 - lines.length) * LABEL_LINE - lift}>
          {line}
        </text>
      ))}
      {arrow.number && (
        <g class="reach-number">
          <circle r={9} />
          <text y={4}>{arrow.number}</text>
        </g>
      )}
    </g>
  );
}

export function ArrowHeads(): VNode {
  return (
    <defs>
      {["plain", "marked"].map((tone) => (
        <marker
          key={tone}
          id={`reach-head-${tone}`}
          class={`reach-head ${tone}`}
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M-1-4L7 0-1 4z" />
        </marker>
      ))}
    </defs>
  );
}
