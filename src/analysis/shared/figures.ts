// Counts as the pictures and the page write them.

export function figure(count: number): string {
  return count.toLocaleString("en");
}

/** Such as `1 error` or `1,200 errors`. */
export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}
