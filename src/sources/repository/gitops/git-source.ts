// Decides whether the git repository and revision that a controller reads are the files at hand.
import { posix } from "node:path";
import { repositoryId } from "./checkout.ts";
import type { Delivery } from "./delivery.ts";

export interface GitSource {
  /** Undefined if the object that holds it is in no source. */
  readonly url: string | undefined;
  /** A branch, `HEAD`, or what `isPinned` says. */
  readonly revision: string;
  /** The revision is a tag, a commit or a range of versions, which no change of the files at hand alters. */
  readonly isPinned: boolean;
  /** It is the source from which Flux was bootstrapped, or has that source's address and revision. */
  readonly isBootstrap?: boolean;
  /** The address of the bootstrap source, which tells what repository a copy without remotes is. */
  readonly bootstrapUrl?: string;
}

const ADD_REMOTE = "if it is this repository, name it with `git remote add`";

/**
 * Whether to read the source from the files at hand. `path` is what is wanted of it: that it exists here is the only
 * sign that a fork, or a copy without remotes, is the repository. Anything short of certainty is noted as a gap.
 */
export function isAtHand(delivery: Delivery, source: GitSource, path: string): boolean {
  const { checkout } = delivery;
  const found = checkout.find(path);
  const address = source.url === undefined ? "a source that is in no file" : repositoryId(source.url);
  const likeness = compareAddress(delivery, source, found !== undefined && found !== checkout.top);
  if (likeness === "other") {
    delivery.miss(`it comes from ${address}, which is not known to be this repository`);
    return false;
  }
  const isThisRevision = !source.isPinned && checkout.standsFor(source.revision);
  if (!isThisRevision && (source.isPinned || !source.isBootstrap)) {
    // The files at hand may still be headed for that branch. A branch whose whole tree is applied is laid out otherwise.
    const isAlike =
      found && (found !== checkout.top || checkout.hasKustomization(found) || checkout.findFile("Chart.yaml"));
    if (!source.isPinned && found && isAlike) delivery.dependOnPath(found);
    delivery.miss(
      `it comes from the revision ${source.revision} of ${address}`,
      "check that revision out, and ask there",
    );
    return false;
  }
  if (likeness === "alike") delivery.doubt(`${address} was taken to be this repository`, ADD_REMOTE);
  if (!isThisRevision && checkout.isGit)
    delivery.doubt(`the files at hand were taken for the branch ${source.revision}`, "check that branch out");
  return true;
}

/** Whether the address could be this repository's at all. */
export function mayBeThisRepository(delivery: Delivery, url: string): boolean {
  return compareAddress(delivery, { url, revision: "HEAD", isPinned: false }, true) !== "other";
}

function compareAddress({ checkout }: Delivery, source: GitSource, hasPath: boolean): "same" | "alike" | "other" {
  const { url, isBootstrap, bootstrapUrl } = source;
  if (url === undefined) return isBootstrap ? "same" : hasPath ? "alike" : "other";
  const id = repositoryId(url);
  const known = checkout.remotes.length === 0 && bootstrapUrl ? [repositoryId(bootstrapUrl)] : checkout.remotes;
  if (known.includes(id)) return "same";
  // A fork or a mirror keeps the repository's name.
  const mayBeCopy = known.length === 0 || known.some((remote) => posix.basename(remote) === posix.basename(id));
  return isBootstrap || (mayBeCopy && hasPath) ? "alike" : "other";
}
