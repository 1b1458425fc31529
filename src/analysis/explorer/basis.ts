// The words for what an answer rests on, which the terminal and the explorer share.
import { versionStatus } from "../../model/kube-version.ts";
import type { BlindSpot, Inventory } from "../../sources/inventory/inventory.ts";

export const BLIND_SPOT_TITLES: Readonly<Record<BlindSpot["type"], string>> = {
  unrendered: "Not rendered",
  unreadable: "Not readable",
  "missing-role": "Bound to a role that is in no source",
  "unfilled-variable": "Filled in later",
  refused: "Would be refused by a server",
  duplicate: "Written twice",
  "unknown-kind": "Of an unknown kind",
  unread: "Not read from the cluster",
  "unknown-version": "Of an unknown version",
};

const VERSION_CAVEATS = {
  recorded: "",
  unverified: ", whose rules are unverified: they were not checked against a real server",
  unknown: ", whose rules are not known",
};

/** Such as `Judged as Kubernetes 1.34.`, with whatever limits that judgement. */
export function basisText({
  kubeVersion,
  distribution,
  root,
}: Pick<Inventory, "kubeVersion" | "distribution" | "root">): string {
  const judged = root === undefined ? "Judged" : `Root ${root}, judged`;
  const provider = distribution ? ` The cluster is ${distribution}, whose own authorizer may allow more.` : "";
  return `${judged} as Kubernetes ${kubeVersion}${VERSION_CAVEATS[versionStatus(kubeVersion)]}.${provider}`;
}

/** Such as `release.yaml:12`, or "" for a blind spot that is in no file. */
export function placeOf({ file, line }: BlindSpot): string {
  if (file === undefined) return "";
  return line === undefined ? file : `${file}:${line}`;
}
