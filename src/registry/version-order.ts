// The order of API versions.
// Upstream: k8s.io/apimachinery/pkg/version/helpers.go.

const KUBERNETES_VERSION = /^v(\d+)(?:(alpha|beta)(\d+))?$/;
const STAGES = ["alpha", "beta", "stable"];

/** Sorts the preferred version first: v2, v1, v1beta2, v1alpha1, then all other names alphabetically. */
export function byPriority(a: string, b: string): number {
  const [first, second] = [rankOf(a), rankOf(b)];
  const difference = first.map((part, index) => (second[index] ?? 0) - part).find(Boolean);
  return difference ?? Number(a > b) - Number(a < b);
}

function rankOf(version: string): number[] {
  const [, major, stage = "stable", minor = 0] = KUBERNETES_VERSION.exec(version) ?? [];
  return major ? [STAGES.indexOf(stage), Number(major), Number(minor)] : [-1, 0, 0];
}
