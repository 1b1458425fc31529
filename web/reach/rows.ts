// Wraps a long path into rows like a line of text, so that all of it shows at a readable size.
export interface Point {
  readonly x: number;
  readonly y: number;
}

/** `x` and `y` are the centre. */
export interface Placed extends Point {
  readonly width: number;
  readonly height: number;
}

/** An arrow's label, and the two boxes that it joins. */
export interface Link {
  readonly label: Placed;
  readonly from: Placed;
  readonly to: Placed;
}

export interface Row {
  /** The row holds what was laid out up to this `x`, and moves it by `shift`. */
  readonly until: number;
  readonly shift: Point;
  readonly right: number;
  readonly bottom: number;
}

export const MARGIN = 24;
export const ROW_GAP = 44;
/** What a laptop's window has room for. */
const [ROW_WIDTH, ROW_HEIGHT] = [1220, 370];
/** The smallest scale at which the text can be read. */
export const LEGIBLE = 0.75;

export function rowsOf(items: readonly Placed[], links: readonly Link[]): Row[] {
  const rows: Row[] = [];
  for (const until of [...foldsOf(items, links), Infinity]) {
    const above = rows.at(-1);
    const own = items.filter(({ x }) => x > (above?.until ?? -Infinity) && x <= until);
    const shift = {
      x: (above ? MARGIN + ROW_GAP : MARGIN) - Math.min(...own.map(({ x, width }) => x - width / 2)),
      y: (above ? above.bottom + ROW_GAP : MARGIN) - Math.min(...own.map(({ y, height }) => y - height / 2)),
    };
    const bottom = Math.max(...own.map(({ y, height }) => y + height / 2)) + shift.y;
    rows.push({ until, shift, right: rightOf(own) + shift.x, bottom });
  }
  return rows;
}

/** A row ends after the label of an arrow that has no other beside it. */
function foldsOf(items: readonly Placed[], links: readonly Link[]): number[] {
  // Below a tall row the way would end out of view, so such a picture is shrunk instead while it stays legible.
  const heights = items.map(({ y }) => y);
  if (Math.max(...heights) - Math.min(...heights) > ROW_HEIGHT && rightOf(items) * LEGIBLE <= ROW_WIDTH) return [];
  const passes = ({ from, to }: Link, x: number): boolean => from.x < x !== to.x < x;
  const lone = links.filter(
    ({ label, from, to }) => from.x < to.x && links.filter((link) => passes(link, label.x)).length === 1,
  );
  const places = lone.map(({ label }) => label).sort((a, b) => a.x - b.x);
  const folds: number[] = [];
  for (let start = 0; rightOf(items) - start > ROW_WIDTH; ) {
    const limit = start + ROW_WIDTH - 2 * MARGIN - ROW_GAP;
    const ahead = places.filter(({ x }) => x > start + ROW_WIDTH / 3);
    const fold = ahead.findLast((label) => rightOf([label]) <= limit) ?? ahead[0];
    if (!fold) break;
    start = fold.x;
    folds.push(start);
  }
  return folds;
}

function rightOf(items: readonly Placed[]): number {
  return Math.max(...items.map(({ x, width }) => x + width / 2));
}
