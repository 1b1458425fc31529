// The metrics of authorization webhooks and their match conditions.
// Upstream: k8s.io/apiserver/plugin/pkg/authorizer/webhook/metrics/metrics.go.
import type { Counter, Histogram, MetricFamily, Metrics } from "../../base/metrics.ts";

export interface WebhookMetrics {
  readonly calls: MetricFamily<Counter>;
  readonly seconds: MetricFamily<Histogram>;
  readonly skipped: MetricFamily<Counter>;
  readonly conditionErrors: MetricFamily<Counter>;
}

const PREFIX = "apiserver_authorization";
const BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];

export function webhookMetrics(metrics: Metrics): WebhookMetrics {
  const [byResult, byType] = [{ labels: ["name", "result"] }, { labels: ["type", "name"] }];
  return {
    calls: metrics.counter({
      name: `${PREFIX}_webhook_evaluations_total`,
      help: "Reviews sent to authorization webhooks.",
      ...byResult,
    }),
    seconds: metrics.histogram(
      { name: `${PREFIX}_webhook_duration_seconds`, help: "How long a review took, with its retries.", ...byResult },
      BUCKETS,
    ),
    skipped: metrics.counter({
      name: `${PREFIX}_match_condition_exclusions_total`,
      help: "Requests that a false match condition kept from a webhook.",
      ...byType,
    }),
    conditionErrors: metrics.counter({
      name: `${PREFIX}_match_condition_evaluation_errors_total`,
      help: "Requests for which a match condition could not be evaluated.",
      ...byType,
    }),
  };
}
