import type { Decision, Grant, History } from "../history.ts";

/** The decisions that had to refuse. */
export function afterRevocation({ revocations, decisions }: Grant): Decision[] {
  return decisions.filter(({ began }) => revocations.some(({ outcome, ended }) => outcome === "ok" && ended < began));
}

/** The decisions that had to allow. */
export function whileGranted({ revocations, decisions }: Grant): Decision[] {
  return decisions.filter(({ ended }) =>
    revocations.every(({ outcome, began }) => outcome === "refused" || began > ended),
  );
}

export function* staleAllows({ grants }: History): Iterable<string> {
  for (const grant of grants) {
    for (const { allowed, began } of afterRevocation(grant)) if (allowed) yield `${grant.name} at tick ${began}`;
  }
}

export function* staleRefusals({ grants }: History): Iterable<string> {
  for (const grant of grants) {
    for (const { allowed, began } of whileGranted(grant)) if (!allowed) yield `${grant.name} at tick ${began}`;
  }
}
