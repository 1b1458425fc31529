// Counts and lists as they stand in a sentence.

/** Such as `1 role` and `2 roles`. */
export function counted(count: number, noun: string): string {
  return `${count} ${pluralize(count, noun)}`;
}

/** Such as `1,200`, as the graphs and the explorer's page write numbers. */
export function formatCount(count: number): string {
  return count.toLocaleString("en");
}

/** Like `counted`, with `formatCount`'s separators: `1,200 errors`. */
export function countedWithCommas(count: number, noun: string): string {
  return `${formatCount(count)} ${pluralize(count, noun)}`;
}

/** Such as `a, b and 3 more`. */
export function firstFew(words: readonly string[], limit: number, separator = ", "): string {
  const more = words.length > limit ? ` and ${words.length - limit} more` : "";
  return words.slice(0, limit).join(separator) + more;
}

function pluralize(count: number, noun: string): string {
  return count === 1 ? noun : `${noun}s`;
}
