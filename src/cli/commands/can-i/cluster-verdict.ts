// Joins the answer that the roles give with a live cluster's own verdict, which wins.
import type { CanIAnswer } from "../../../analysis/can-i/can-i.ts";
import type { Path } from "../../../analysis/shared/paths.ts";
import { permissionFor } from "../../../analysis/shared/scoped-rules.ts";
import type { Inventory } from "../../../sources/inventory/inventory.ts";
import type { ClusterVerdict } from "./live.ts";

/** A yes for which only the cluster knows the grounds. */
type ClusterYes = Omit<Extract<CanIAnswer, { allowed: true }>, "path"> & { readonly path: { readonly by: "cluster" } };

export type FinalAnswer = (CanIAnswer | ClusterYes) & {
  /** Present where the cluster was asked and answered. `overruled` is the grant that it did not honour. */
  readonly cluster?: ClusterVerdict & { readonly differs: boolean; readonly overruled?: Path };
};

/** `verdict` is undefined where the cluster gave none. */
export function withClusterVerdict(
  ours: CanIAnswer,
  verdict: ClusterVerdict | undefined,
  inventory: Inventory,
): FinalAnswer {
  if (!verdict) {
    const note = "the cluster gave no verdict of its own, which takes the right to create access reviews";
    return { ...ours, notes: [...ours.notes, note] };
  }
  if (verdict.allowed === ours.allowed) return { ...ours, cluster: { ...verdict, differs: false } };
  const { user, action, warnings } = ours;
  const common = { user, action, notes: [whyItDiffers(verdict, inventory)], warnings };
  const cluster = { ...verdict, differs: true };
  if (!ours.allowed) return { allowed: true, ...common, path: { by: "cluster" }, cluster };
  const refusal = { nearMisses: [], smallestRule: permissionFor(action)?.rule ?? { verbs: [action.verb] } };
  return { allowed: false, ...common, ...refusal, cluster: { ...cluster, overruled: ours.path } };
}

function whyItDiffers({ allowed }: ClusterVerdict, { blindSpots, distribution }: Inventory): string {
  const other = distribution ? `${distribution}'s own authorizer` : "another authorizer, such as a webhook or ABAC,";
  const unread = blindSpots.length > 0 ? ", or the cause is in a blind spot" : "";
  return allowed
    ? `the roles that were read do not allow this, so ${other} does${unread}; the cluster's verdict counts`
    : `the roles that were read allow this, so ${other} denies it first, or the cluster runs without Node or RBAC${unread}; the cluster's verdict counts`;
}
