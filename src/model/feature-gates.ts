export interface FeatureGates {
  /** A Node's `spec.configSource` is kept, and ties its ConfigMap to that node. Kubernetes dropped this after 1.25. */
  readonly DynamicKubeletConfig: boolean;
}

export const DEFAULT_FEATURE_GATES: FeatureGates = { DynamicKubeletConfig: false };
