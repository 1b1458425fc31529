export interface FeatureGates {
  /** A Node's `spec.configSource` is kept, and ties its ConfigMap to that node. Kubernetes 1.34 no longer has this. */
  readonly DynamicKubeletConfig: boolean;
  /** Off, every account gets a token Secret, as before Kubernetes 1.24. */
  readonly LegacyServiceAccountTokenNoAutoGeneration: boolean;
}

export const DEFAULT_FEATURE_GATES: FeatureGates = {
  DynamicKubeletConfig: false,
  LegacyServiceAccountTokenNoAutoGeneration: true,
};
