// Renders metrics in Prometheus' text format.
import { Counter, type Histogram, type Metric, type Metrics } from "../../../base/metrics.ts";

export function renderMetrics(metrics: Metrics): string {
  return metrics
    .all()
    .flatMap((metric) => [
      `# HELP ${metric.name} ${metric.help}\n# TYPE ${metric.name} ${metric.type}\n`,
      ...lines(metric),
    ])
    .join("");
}

function* lines({ name, labels = [], source }: Metric): Iterable<string> {
  for (const [values, series] of typeof source === "function" ? source() : source.series) {
    const pairs = labels.map((label, at) => `${label}="${escaped(values[at] ?? "")}"`).sort();
    if (typeof series === "number") yield line(name, pairs, series);
    else if (series instanceof Counter) yield line(name, pairs, series.value);
    else yield* histogramLines(name, pairs, series);
  }
}

function* histogramLines(name: string, pairs: string[], { bounds, counts, sum }: Histogram): Iterable<string> {
  let total = 0;
  for (const [at, count] of counts.entries()) {
    total += count;
    yield line(`${name}_bucket`, [...pairs, `le="${bounds[at] ?? "+Inf"}"`], total);
  }
  yield line(`${name}_sum`, pairs, sum);
  yield line(`${name}_count`, pairs, total);
}

function line(name: string, pairs: readonly string[], value: number): string {
  return `${name}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value}\n`;
}

function escaped(value: string): string {
  return value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
}
