// Numbers and lists within a sentence.

/** Such as `1 role` and `2 roles`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Such as `a, b and 3 more`. */
export function firstFew(words: readonly string[], most: number, separator = ", "): string {
  const more = words.length > most ? ` and ${words.length - most} more` : "";
  return words.slice(0, most).join(separator) + more;
}
