// A browser needs seconds to lay out thousands of rows, so the matrix shows one page of them.
import type { VNode } from "preact";
import { formatCount } from "../../src/base/phrases.ts";

export const ROWS_PER_PAGE = 150;

interface PagerProps {
  /** Counted from 0. */
  readonly page: number;
  readonly total: number;
  readonly onTurn: (page: number) => void;
}

export function Pager({ page, total, onTurn }: PagerProps): VNode | null {
  if (total <= ROWS_PER_PAGE) return null;
  const end = Math.min(total, (page + 1) * ROWS_PER_PAGE);
  return (
    <nav class="permissions-pager" aria-label="Pages of rows">
      <strong>
        Rows {formatCount(page * ROWS_PER_PAGE + 1)} to {formatCount(end)} of {formatCount(total)}
      </strong>
      <button type="button" class="button" disabled={page === 0} onClick={() => onTurn(page - 1)}>
        Previous
      </button>
      <button type="button" class="button" disabled={end === total} onClick={() => onTurn(page + 1)}>
        Next
      </button>
    </nav>
  );
}
