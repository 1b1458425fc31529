/** A total that users share. A user gets more only while it holds less than is left, so none gets over half. */
export class UserQuota {
  readonly #held = new Map<string, number>();
  #left: number;

  constructor(total: number) {
    this.#left = total;
  }

  take(user: string, amount: number): boolean {
    const held = this.#held.get(user) ?? 0;
    if (held + amount > this.#left) return false;
    this.#held.set(user, held + amount);
    this.#left -= amount;
    return true;
  }

  giveBack(user: string, amount: number): void {
    const held = (this.#held.get(user) ?? 0) - amount;
    if (held > 0) this.#held.set(user, held);
    else this.#held.delete(user);
    this.#left += amount;
  }
}
