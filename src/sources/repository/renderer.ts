// What reading a repository gives, and the two things that a GitOps controller's object can ask to have rendered.
import type { JsonObject } from "../../base/json.ts";
import type { KubeVersion } from "../../model/kube-version.ts";
import type { BlindSpot } from "../inventory/inventory.ts";
import type { Manifest } from "../manifests/objects.ts";

export interface RenderOptions {
  /** Helm's values files and `--set` assignments, for the charts that the paths hold. */
  readonly values?: readonly string[];
  readonly set?: readonly string[];
  /** Globs of files and folders to leave out. */
  readonly exclude?: readonly string[];
  /** Reads the files as they are, and runs no tool. */
  readonly raw?: boolean;
  /** Lets kustomize and Helm fetch remote bases and charts. */
  readonly allowRemote?: boolean;
  readonly defaultNamespace?: string;
  readonly kubeVersion?: KubeVersion;
}

/** What would be applied, and what of it could not be learnt. */
export interface Rendered {
  readonly manifests: readonly Manifest[];
  readonly blindSpots: readonly BlindSpot[];
}

export interface HelmRelease {
  readonly name: string;
  readonly namespace: string;
  /** Paths of values files, each laid over the one before. */
  readonly valuesFiles?: readonly string[];
  /** Laid over the files. */
  readonly values?: JsonObject;
  readonly set?: readonly string[];
  readonly setString?: readonly string[];
}

/** Paths are absolute. One that leaves the repository is refused. A failure is a UsageError that gives the cause. */
export interface Renderer {
  /** The top of the git work tree, or else the folder that was named. */
  readonly repository: string;
  readonly options: RenderOptions;
  /**
   * Builds the folder's kustomization, or reads its plain manifests where it has none. `overlay` holds fields of a
   * kustomization, such as `namespace` and `patches`, to apply on top.
   */
  renderFolder(path: string, how?: { readonly overlay?: JsonObject; readonly recurse?: boolean }): Promise<Rendered>;
  renderChart(path: string, release: HelmRelease): Promise<Rendered>;
}
