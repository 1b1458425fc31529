// The memory of answers that are being made or sent. It is reserved before it is spent, and counted as it changes.

/** A request, as far as its answer's memory goes. */
export interface AnswerHolder {
  /** For how long its client has read nothing. */
  readonly unreadSeconds: number;
  /** Breaks the answer off. */
  cut(): void;
}

interface Holding {
  readonly account: Account;
  bytes: number;
  seconds: number;
}

interface Account {
  readonly user: string;
  bytes: number;
  /** Both have the oldest first. */
  readonly holders: Set<AnswerHolder>;
  readonly waiters: Map<AnswerHolder, { readonly bytes: number; resume(): void }>;
}

/** While others wait for its memory, a client may read nothing for this long. */
const MAX_UNREAD_SECONDS = 3;
/** While other users wait, it may take this long over one object. */
const MAX_HOLDING_SECONDS = 10;

/**
 * Reservations get half of the total, and those of one user an eighth. The other half is for what could not be
 * reserved, such as the answer to a write.
 */
export class AnswerMemory {
  readonly #total: number;
  readonly #accounts = new Map<string, Account>();
  readonly #holdings = new Map<AnswerHolder, Holding>();
  /** The one whose turn it is comes first. */
  readonly #waiting = new Set<Account>();
  #bytes = 0;

  constructor(total: number) {
    this.#total = total;
  }

  /** Takes the place of what the holder has. Resolves once the bytes are its own, or it is released. */
  reserve(holder: AnswerHolder, user: string, bytes: number): Promise<void> | undefined {
    this.release(holder, user);
    const account = this.#accountOf(user);
    const mustWait = account.waiters.size > 0 || !this.#userHasRoom(account, bytes) || this.#isShort();
    if (!mustWait && this.#hasRoom(bytes)) return void this.#set(holder, account, bytes);
    this.#waiting.add(account);
    return new Promise((resume) => account.waiters.set(holder, { bytes, resume }));
  }

  /** Records what the holder has in fact. Past the total, the user who holds the most loses its oldest answers. */
  hold(holder: AnswerHolder, user: string, bytes: number): void {
    this.#set(holder, this.#accountOf(user), bytes);
    while (this.#bytes > this.#total) {
      const largest = [...this.#accounts.values()].reduce((a, b) => (b.bytes > a.bytes ? b : a));
      const [oldest] = largest.holders;
      this.#cut(oldest as AnswerHolder, largest);
    }
    this.#admit();
  }

  release(holder: AnswerHolder, user: string): void {
    const account = this.#accounts.get(user);
    if (!account) return;
    account.waiters.get(holder)?.resume();
    account.waiters.delete(holder);
    if (account.holders.has(holder)) this.#set(holder, account, 0);
    account.holders.delete(holder);
    this.#holdings.delete(holder);
    if (account.waiters.size === 0) this.#waiting.delete(account);
    if (account.waiters.size + account.holders.size === 0) this.#accounts.delete(user);
    this.#admit();
  }

  /** Called once a second. Cuts off the clients who keep others waiting. */
  sweep(): void {
    const isShort = this.#isShort();
    const blocking = [...this.#holdings].filter(([holder, holding]) => {
      const isSlow = ++holding.seconds > MAX_HOLDING_SECONDS;
      const hasStopped = holder.unreadSeconds > MAX_UNREAD_SECONDS;
      return isShort ? isSlow || hasStopped : hasStopped && holding.account.waiters.size > 0;
    });
    for (const [holder, { account }] of blocking) this.#cut(holder, account);
  }

  #cut(holder: AnswerHolder, { user }: Account): void {
    this.release(holder, user);
    holder.cut();
  }

  /** Users take turns. One who is within its share keeps the turn until there is room, so a large answer gets it too. */
  #admit(): void {
    for (const account of this.#waiting) {
      const [first] = account.waiters;
      if (!first || !this.#userHasRoom(account, first[1].bytes)) continue;
      const [holder, { bytes, resume }] = first;
      if (!this.#hasRoom(bytes)) return;
      account.waiters.delete(holder);
      this.#waiting.delete(account);
      if (account.waiters.size > 0) this.#waiting.add(account);
      this.#set(holder, account, bytes);
      resume();
    }
  }

  /** Whether somebody waits who is within its own share. */
  #isShort(): boolean {
    for (const account of this.#waiting) {
      const [first] = account.waiters.values();
      if (first && this.#userHasRoom(account, first.bytes)) return true;
    }
    return false;
  }

  #userHasRoom(account: Account, bytes: number): boolean {
    return account.bytes === 0 || account.bytes + bytes <= this.#total / 8;
  }

  #hasRoom(bytes: number): boolean {
    return this.#bytes === 0 || this.#bytes + bytes <= this.#total / 2;
  }

  #set(holder: AnswerHolder, account: Account, bytes: number): void {
    const holding = this.#holdings.get(holder) ?? { account, bytes: 0, seconds: 0 };
    this.#holdings.set(holder, holding);
    account.holders.add(holder);
    account.bytes += bytes - holding.bytes;
    this.#bytes += bytes - holding.bytes;
    holding.bytes = bytes;
  }

  #accountOf(user: string): Account {
    const account = this.#accounts.get(user) ?? { user, bytes: 0, holders: new Set(), waiters: new Map() };
    this.#accounts.set(user, account);
    return account;
  }
}
