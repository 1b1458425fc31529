// The options that limit requests in flight, watches and connections.
// Upstream: k8s.io/apiserver/pkg/server/options/server_run_options.go.
/** For each, 0 is no limit. */
export interface LimitOptions {
  readonly maxRequestsInflight: number;
  readonly maxMutatingRequestsInflight: number;
  readonly maxWatches: number;
  readonly maxWatchesPerUser: number;
  readonly maxConnections: number;
}

export const DEFAULT_LIMITS: LimitOptions = {
  maxRequestsInflight: 400,
  maxMutatingRequestsInflight: 200,
  maxWatches: 500_000,
  maxWatchesPerUser: 50_000,
  maxConnections: 50_000,
};

export function limitOrInfinity(option: number): number {
  return option || Number.POSITIVE_INFINITY;
}
