// The index of the Revocations that name a user, and the rule by which they end credentials.
import { markOf, REVOCATIONS, type Revocation } from "../model/types/kubevouch.ts";
import { nodeUsername } from "../model/users.ts";
import { type Issuance, tagOf } from "../pki/issuance.ts";
import type { Change, Feed } from "../store/cluster.ts";

/** A credential that was accepted. Without an issuance, nothing is known of its age. */
export interface AcceptedCredential {
  readonly username: string;
  readonly issuance?: Issuance | undefined;
}

interface Entry {
  readonly mark: string;
  readonly time: number;
  readonly exceptIds: ReadonlySet<string>;
  /** The tags of the bootstrap tokens that existed at the time. */
  readonly olderTokens: ReadonlySet<string>;
}

type Entries = Map<string, readonly Entry[]>;

const NONE: readonly never[] = [];

export class RevokedUsers {
  readonly #byUsername: Entries = new Map();
  readonly #byTag: Entries = new Map();
  /** By the tag of a bootstrap token that has joined a revoked node. */
  readonly #byEndedToken: Entries = new Map();

  constructor(feed: Feed) {
    feed.follow(REVOCATIONS, (change) => this.#apply(change));
  }

  get isEmpty(): boolean {
    return this.#byUsername.size === 0;
  }

  has(username: string): boolean {
    return this.#byUsername.has(username);
  }

  /**
   * Whether a credential is older than a Revocation of its user, of its node, or of somebody through whom it was
   * obtained. One that cannot show that it is newer counts as older. `ids` are its credential ids.
   */
  ends(username: string, issuance: Issuance = {}, ids: readonly string[] = NONE): boolean {
    const { node, obtainedBy = NONE, bootstrapToken } = issuance;
    if (bootstrapToken && this.#byEndedToken.has(bootstrapToken)) return true;
    if (anyEnds(this.#byUsername.get(username), issuance, ids)) return true;
    if (node && anyEnds(this.#byUsername.get(nodeUsername(node.name)), issuance, ids)) return true;
    return obtainedBy.some((tag) => anyEnds(this.#byTag.get(tag), issuance, ids));
  }

  /** A lost machine may hold any bootstrap token of its time, so none of them can take its name again. */
  barsBootstrapToken(username: string, tag: string): boolean {
    return this.#byUsername.get(username)?.some(({ olderTokens }) => olderTokens.has(tag)) ?? false;
  }

  /**
   * The issuance of a new credential that concerns these users. Take it before the requester's last check of access:
   * a Revocation then either stops the request, or is missing from `after` and ends the credential.
   */
  issuanceFor(usernames: readonly string[], requester?: AcceptedCredential): Issuance {
    const obtainedBy = requester ? sourcesOf(requester) : NONE;
    if (this.isEmpty) return { obtainedBy };
    const entries = [
      ...usernames.flatMap((username) => this.#byUsername.get(username) ?? NONE),
      ...obtainedBy.flatMap((tag) => this.#byTag.get(tag) ?? NONE),
    ];
    return { obtainedBy, after: [...new Set(entries.map(({ mark }) => mark))] };
  }

  #apply({ before, after }: Change<Revocation>): void {
    if (before?.spec?.username) {
      const mark = markOf(before);
      for (const [entries, key] of this.#placesOf(before)) {
        const rest = entries.get(key)?.filter((entry) => entry.mark !== mark) ?? NONE;
        if (rest.length > 0) entries.set(key, rest);
        else entries.delete(key);
      }
    }
    if (!after?.spec?.username) return;
    const entry = {
      mark: markOf(after),
      // A time that cannot be read is NaN, and no date is later than that.
      time: Date.parse(after.status?.revokedAt ?? ""),
      exceptIds: new Set(after.spec.exceptCredentialIDs),
      olderTokens: new Set(after.status?.bootstrapTokens?.map(({ tag }) => tag)),
    };
    for (const [entries, key] of this.#placesOf(after)) entries.set(key, [...(entries.get(key) ?? NONE), entry]);
  }

  #placesOf({ spec: { username = "" }, status }: Revocation): [Entries, string][] {
    const ended = status?.bootstrapTokens?.filter((token) => token.ended) ?? NONE;
    return [
      [this.#byUsername, username],
      [this.#byTag, tagOf(username)],
      ...ended.map(({ tag }): [Entries, string] => [this.#byEndedToken, tag]),
    ];
  }
}

function anyEnds(entries: readonly Entry[] | undefined, { after, datedAt }: Issuance, ids: readonly string[]): boolean {
  if (!entries) return false;
  return !entries.every(
    ({ mark, time, exceptIds }) =>
      after?.includes(mark) || (datedAt !== undefined && datedAt > time) || ids.some((id) => exceptIds.has(id)),
  );
}

/** The requester's own tag comes first. */
function sourcesOf({ username, issuance }: AcceptedCredential): string[] {
  const node = issuance?.node ? [tagOf(nodeUsername(issuance.node.name))] : NONE;
  return [...new Set([tagOf(username), ...node, ...(issuance?.obtainedBy ?? NONE)])];
}
