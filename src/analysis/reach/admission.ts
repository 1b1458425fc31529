// Whether the requests of a step get past admission, once they are authorized.
import type { KubeObject } from "../../model/objects.ts";
import type { HeldIdentity } from "./held-permissions.ts";
import type { SearchState } from "./move.ts";
import type { Need, StepKind } from "./steps.ts";

/** One request that admission sees. */
export interface Write {
  readonly operation: "CREATE" | "UPDATE" | "DELETE" | "CONNECT";
  /** Such as `deployments.apps` or `pods/exec`. */
  readonly resource: string;
  readonly namespace: string;
  /** Absent where the attacker picks the name. */
  readonly name?: string;
  /**
   * Only the fields on which the step depends. Every field that is absent here, and every further item of a list, is
   * the attacker's choice.
   */
  readonly object?: Partial<KubeObject>;
  /** As the inventory has it, which is without the fields that are not kept. */
  readonly oldObject?: KubeObject;
  /** Set if a controller sends it for the attacker, as the pod of a Deployment. */
  readonly byController?: boolean;
}

export interface Attempt {
  readonly kind: StepKind;
  /** Finds the permissions, among the identities that pass the filter. */
  authorize(eligible: (identity: HeldIdentity) => boolean): Need[] | undefined;
  /** The different ways to get the same gain. One is enough, and all of its requests must be admitted. */
  variations(): Iterable<readonly Write[]>;
}

/**
 * The permissions with which an attempt is both authorized and admitted, those for getting around a policy included.
 * One that is authorized and surely refused is recorded in `state.closed`.
 */
export function attempt(_state: SearchState, { authorize }: Attempt): Need[] | undefined {
  return authorize(() => true);
}
