// What reading a repository gives, and the two things that a GitOps controller's object can ask to have rendered.
import type { JsonObject } from "../../base/json.ts";
import { UsageError } from "../../base/usage-error.ts";
import type { KubeVersion } from "../../model/kube-version.ts";
import type { BlindSpot } from "../inventory/inventory.ts";
import type { Manifest } from "../manifests/objects.ts";

/** The cluster into which Helm itself installs a chart. */
export interface Installation {
  /** Each as `apps/v1`, and as `apps/v1/Deployment`. */
  readonly apis: readonly string[];
  /** False if the cluster may serve more. */
  readonly hasAllApis: boolean;
  readonly isUpgrade: boolean;
}

export interface RenderOptions {
  /** Helm's values files and `--set` assignments, for the charts that the paths hold. */
  readonly values?: readonly string[];
  readonly set?: readonly string[];
  /** The name of those charts' release. */
  readonly release?: string;
  readonly installation?: Installation;
  /** Globs of files and folders to leave out. */
  readonly exclude?: readonly string[];
  /** Reads the files as they are, and runs no tool. */
  readonly raw?: boolean;
  /** Lets kustomize and Helm fetch remote bases and charts. */
  readonly allowRemote?: boolean;
  readonly defaultNamespace?: string;
  readonly kubeVersion?: KubeVersion;
  /** For each run of a tool, in milliseconds. */
  readonly timeLimit?: number;
  /**
   * For a caller that reads several sides with the same options. It gains each option that had an effect, and the
   * caller then asks `refuseIdleOptions` once.
   */
  readonly usedOptions?: Set<string>;
  /** Collects the files that went into anything rendered, such as a base outside the named folder. */
  readonly renderedFiles?: Set<string>;
}

/** A kustomization or chart that was refused, or that its tool could not build. */
export class RenderError extends UsageError {
  /** Changes with the content of any file that the build would have read, and not with where the repository lies. */
  readonly digest: string;

  constructor(message: string, digest: string) {
    super(message);
    this.digest = digest;
  }
}

/** The machine lacks a tool. That says nothing of the repository, so it is never a blind spot. */
export class MissingToolError extends UsageError {}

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

export interface FolderOptions {
  readonly overlay?: JsonObject;
  readonly recurse?: boolean;
  /** Of a folder without a kustomization, only the files with these real paths are read. */
  readonly only?: readonly string[];
}

/** Paths are absolute. One that leaves the repository is refused. A failure is a RenderError, or a MissingToolError. */
export interface Renderer {
  /** The top of the git work tree, or else the folder that was named. */
  readonly repository: string;
  readonly options: RenderOptions;
  /**
   * Builds the folder's kustomization, or reads its plain manifests where it has none. `overlay` holds fields of a
   * kustomization, such as `namespace` and `patches`, which are merged into the folder's own.
   */
  renderFolder(path: string, how?: FolderOptions): Promise<Rendered>;
  renderChart(path: string, release: HelmRelease): Promise<Rendered>;
}
