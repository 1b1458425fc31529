// The feature gates that can be set, and their defaults.
// Upstream: k8s.io/kubernetes/pkg/features/kube_features.go.

export interface FeatureGates {
  /** A Node's `spec.configSource` is kept, and lets that node read its ConfigMap. Kubernetes 1.34 no longer has this. */
  readonly DynamicKubeletConfig: boolean;
  /** When off, every ServiceAccount gets a token Secret, as before Kubernetes 1.24. */
  readonly LegacyServiceAccountTokenNoAutoGeneration: boolean;
}

export const DEFAULT_FEATURE_GATES: FeatureGates = {
  DynamicKubeletConfig: false,
  LegacyServiceAccountTokenNoAutoGeneration: true,
};
