// Helpers for work that may have to wait.

export type Awaitable<T> = T | Promise<T>;
