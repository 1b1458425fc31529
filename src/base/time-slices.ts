// Shares the event loop between decisions and long work. There is one loop, so the queue is one for the whole process.
// Long work asks `sliceIsOver()` between its steps, and then awaits `nextSlice(user)`.

/** How long one piece of work may run before others get a turn. */
const SLICE_MS = 4;
/** How long all waiting work together may run before the sockets are read again. */
const TURN_MS = 8;
const MAX_SLICES_PER_TURN = 256;

interface Account {
  /** Milliseconds of the thread, counted from the level of the other accounts when this one began to wait. */
  used: number;
  readonly waiters: Set<() => void>;
}

const accounts = new Map<string, Account>();
let waiting = 0;
let level = 0;
let running: Account | undefined;
let sliceStart: number | undefined;
let turnStart: number | undefined;
let turnIsDue = false;

/**
 * Whether long work must now await `nextSlice`. Work that was given no slice shares one, which starts with the first
 * question in a turn of the event loop. So a short list or a small write never waits.
 */
export function sliceIsOver(milliseconds = SLICE_MS): boolean {
  const now = performance.now();
  if (sliceStart === undefined) {
    sliceStart = now;
    scheduleTurn();
  }
  return now - sliceStart >= milliseconds;
}

/**
 * Resolves in a later turn of the event loop, when this user has had the least of the thread among those who wait.
 * Anything may have changed by then, the user's access included.
 */
export function nextSlice(user: string): Promise<void> {
  const account = accounts.get(user) ?? { used: level, waiters: new Set<() => void>() };
  accounts.set(user, account);
  waiting++;
  scheduleTurn();
  return new Promise((resolve) => account.waiters.add(resolve));
}

/** Counts work that this slice has caused and that Node.js does later, such as encrypting what was written. */
export function chargeSlice(milliseconds: number): void {
  if (sliceStart !== undefined) sliceStart -= milliseconds;
  if (turnStart !== undefined) turnStart -= milliseconds;
}

/** Node.js drains the microtasks after each immediate, so the work of one slice has paused when the next begins. */
function scheduleTurn(): void {
  if (turnIsDue) return;
  turnIsDue = true;
  for (let count = Math.min(waiting, MAX_SLICES_PER_TURN); count > 0; count--) setImmediate(grantSlice);
  setImmediate(endTurn);
}

function grantSlice(): void {
  const now = endSlice();
  turnStart ??= now;
  if (now - turnStart >= TURN_MS) return;
  for (const account of accounts.values()) {
    if (account.waiters.size > 0 && account.used < (running?.used ?? Infinity)) running = account;
  }
  const [resume] = running?.waiters ?? [];
  if (!running || !resume) return;
  running.waiters.delete(resume);
  waiting--;
  level = running.used;
  sliceStart = now;
  resume();
}

function endSlice(): number {
  const now = performance.now();
  if (running && sliceStart !== undefined) running.used += now - sliceStart;
  running = undefined;
  sliceStart = undefined;
  return now;
}

function endTurn(): void {
  endSlice();
  turnStart = undefined;
  turnIsDue = false;
  // A user who is ahead keeps that debt while others wait, or pausing between slices would wipe it out.
  for (const [user, { used, waiters }] of accounts) {
    if (waiters.size === 0 && (waiting === 0 || used <= level)) accounts.delete(user);
  }
  if (waiting > 0) scheduleTurn();
}
