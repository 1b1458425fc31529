// Suggestions for misspelt words.

/** The candidate that `word` is most likely a typo for, ignoring case. Of two equally close ones, the earlier wins. */
export function closestWord(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = word.length > 5 ? 3 : 2;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) >= bestDistance) continue;
    const distance = editDistance(word.toLowerCase(), candidate.toLowerCase());
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best;
}

/** Counts the letters that are added, dropped, changed, or swapped with their neighbour. */
function editDistance(a: string, b: string): number {
  let beforeLast: number[] = [];
  let last = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < b.length; j++) {
      const swapped = i > 0 && j > 0 && a[i] === b[j - 1] && a[i - 1] === b[j];
      const kept = (last[j] ?? 0) - (a[i] === b[j] ? 1 : 0);
      row.push(1 + Math.min(kept, row[j] ?? 0, last[j + 1] ?? 0, swapped ? (beforeLast[j - 1] ?? 0) : kept));
    }
    [beforeLast, last] = [last, row];
  }
  return last[b.length] ?? 0;
}
