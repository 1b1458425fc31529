// Zooming and dragging in a pane that scrolls.
import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { LEGIBLE, type Point } from "./rows.ts";

interface Size {
  readonly width: number;
  readonly height: number;
}

interface Zoom {
  readonly scale: number;
  /** Zooms around `still`, a point of the window that does not move. The default is the pane's middle. */
  readonly zoom: (steps: number, still?: Point) => void;
  readonly fit: () => void;
}

const [MIN_SCALE, COMFORTABLE, MAX_SCALE] = [0.15, 1, 2.5];
const STEP = 1.25;
/** The pointer may move this many pixels during a click without starting a drag. */
const TREMOR = 4;

/** The pane's only child is the picture. Its size, and the corner that is shown first, are given at a scale of 1. */
export function useZoom(pane: RefObject<HTMLElement | null>, { width, height }: Size, corner: Point): Zoom {
  const [scale, setScale] = useState(1);
  const restore = useRef<() => void>(undefined);
  const across = (): number => Math.min(COMFORTABLE, ((pane.current?.offsetWidth ?? width) - 1) / width);
  const atFirst = (): number => Math.max(LEGIBLE, across());
  useLayoutEffect(() => setScale(atFirst()), [width]);
  useLayoutEffect(() => pane.current?.scrollTo(corner.x * atFirst(), corner.y * atFirst()), []);
  useLayoutEffect(() => {
    restore.current?.();
    restore.current = undefined;
  }, [scale]);
  const zoom = (steps: number, still?: Point): void => {
    // Fit can go below the smallest scale, from where zooming out must not enlarge.
    const next = Math.min(MAX_SCALE, Math.max(Math.min(MIN_SCALE, scale), scale * STEP ** steps));
    if (next !== scale && pane.current) restore.current = pinned(pane.current, still);
    setScale(next);
  };
  const fit = (): void => setScale(Math.min(across(), ((pane.current?.offsetHeight ?? height) - 1) / height));
  return { scale, zoom, fit };
}

/** Returns a function that scrolls the picture back under the point, to be called once its size has changed. */
function pinned(pane: HTMLElement, still?: Point): () => void {
  const picture = pane.firstElementChild as Element;
  const [frame, before] = [pane.getBoundingClientRect(), picture.getBoundingClientRect()];
  const { x, y } = still ?? { x: frame.x + frame.width / 2, y: frame.y + frame.height / 2 };
  return () => {
    const after = picture.getBoundingClientRect();
    const growth = after.width / before.width;
    pane.scrollBy(after.x + (x - before.x) * growth - x, after.y + (y - before.y) * growth - y);
  };
}

/** A pane that has captured the pointer also gets the click that ends the drag, so no box is chosen by it. */
export function startDrag(down: PointerEvent): void {
  const pane = down.currentTarget as HTMLElement;
  const isOnScrollbar = down.target === pane && (down.offsetX >= pane.clientWidth || down.offsetY >= pane.clientHeight);
  if (down.button !== 0 || down.pointerType !== "mouse" || isOnScrollbar) return;
  const { scrollLeft, scrollTop } = pane;
  const move = ({ clientX, clientY }: PointerEvent): void => {
    const [right, lower] = [clientX - down.clientX, clientY - down.clientY];
    if (Math.hypot(right, lower) > TREMOR) pane.setPointerCapture(down.pointerId);
    if (pane.hasPointerCapture(down.pointerId)) pane.scrollTo(scrollLeft - right, scrollTop - lower);
  };
  const ended = new AbortController();
  addEventListener("pointermove", move, { signal: ended.signal });
  for (const type of ["pointerup", "pointercancel"])
    addEventListener(type, () => ended.abort(), { signal: ended.signal });
}
