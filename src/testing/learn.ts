// Allows one identity everything, so that a run shows all that it needs.
import type { Authorizer, Verdict } from "../authz/authorizer.ts";
import type { Attributes } from "../model/attributes.ts";
import { attributesKey } from "./activity.ts";
import { isShortcut } from "./inside-write.ts";

const ALLOWED: Verdict = { decision: "allow", because: { by: "always-allow" } };

export class Relaxation {
  readonly #username: string;
  readonly #reviewed = new Map<string, Attributes>();
  readonly #onReview: ((action: Attributes) => void) | undefined;

  constructor(username: string, onReview?: (action: Attributes) => void) {
    this.#onReview = onReview;
    this.#username = username;
  }

  /** What access reviews asked about the identity. These are not requests that it made. */
  get reviewed(): Attributes[] {
    return [...this.#reviewed.values()];
  }

  /** A review is told what a request would get. Its check is the one without a `webhookCache`. */
  wrap(authorizer: Required<Authorizer>): Required<Authorizer> {
    return {
      rulesFor: (user, namespace) => authorizer.rulesFor(user, namespace),
      authorize: (request) => {
        if (request.user.username !== this.#username || isShortcut(request.action))
          return authorizer.authorize(request);
        if (!request.webhookCache) {
          this.#reviewed.set(attributesKey(request.action), request.action);
          this.#onReview?.(request.action);
        }
        return ALLOWED;
      },
    };
  }
}
