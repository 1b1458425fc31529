// Counters, gauges and histograms, cheap enough to update on every request. Text is made only at a scrape.
// prom-client is not used: loading it takes 44 ms and 8 MB, and it adds 6% to the CPU time of an access review.
// Upstream: k8s.io/component-base/metrics.

export interface MetricDefinition {
  readonly name: string;
  readonly help: string;
  readonly labels?: readonly string[];
}

export type Sample = readonly [labelValues: readonly string[], value: number];

export class Counter {
  value = 0;

  add(amount = 1): void {
    this.value += amount;
  }
}

export class Histogram {
  readonly bounds: readonly number[];
  /** Not cumulative. The last one is for what exceeds every bound. */
  readonly counts: number[];
  sum = 0;

  constructor(bounds: readonly number[]) {
    this.bounds = bounds;
    this.counts = new Array<number>(bounds.length + 1).fill(0);
  }

  observe(value: number): void {
    let at = 0;
    while (at < this.bounds.length && value > (this.bounds[at] as number)) at++;
    (this.counts[at] as number)++;
    this.sum += value;
  }
}

const MAX_SERIES = 5000;
export const OVERFLOW = "other";

type Labelled<T> = readonly [labelValues: readonly string[], series: T];

/** One metric's series. Past `MAX_SERIES`, new ones share the label value `other`, so that memory is bounded. */
export class MetricFamily<T> {
  readonly #byLabels = new Map<string, Labelled<T>>();
  readonly #create: () => T;

  constructor(create: () => T) {
    this.#create = create;
  }

  get series(): Iterable<Labelled<T>> {
    return this.#byLabels.values();
  }

  /** Removes the series with these label values. Whoever still holds one changes nothing that is shown. */
  drop(matches: (values: readonly string[]) => boolean): void {
    for (const [key, [values]] of this.#byLabels) if (matches(values)) this.#byLabels.delete(key);
  }

  /** One value for each label, in order. None may be text that a caller is free to choose. */
  with(...values: string[]): T {
    const known = this.#byLabels.get(values.join("\0"));
    if (known) return known[1];
    const bounded = this.#byLabels.size < MAX_SERIES ? values : values.map(() => OVERFLOW);
    const key = bounded.join("\0");
    const labelled = this.#byLabels.get(key) ?? [bounded, this.#create()];
    this.#byLabels.set(key, labelled);
    return labelled[1];
  }
}

export interface Metric extends MetricDefinition {
  readonly type: "counter" | "gauge" | "histogram";
  readonly source: MetricFamily<Counter> | MetricFamily<Histogram> | (() => Iterable<Sample>);
}

/** The registry. Registering a name twice returns the same metric, so a part that is reloaded keeps its values. */
export class Metrics {
  readonly #byName = new Map<string, Metric>();

  counter(definition: MetricDefinition): MetricFamily<Counter> {
    return this.#family(definition, "counter", () => new Counter());
  }

  gauge(definition: MetricDefinition): MetricFamily<Counter> {
    return this.#family(definition, "gauge", () => new Counter());
  }

  histogram(definition: MetricDefinition, bounds: readonly number[]): MetricFamily<Histogram> {
    return this.#family(definition, "histogram", () => new Histogram(bounds));
  }

  /** A metric that is computed at each scrape. */
  computed(definition: MetricDefinition, type: "counter" | "gauge", source: () => Iterable<Sample>): void {
    this.#byName.set(definition.name, { ...definition, type, source });
  }

  all(): Metric[] {
    return [...this.#byName.values()].sort((one, other) => (one.name < other.name ? -1 : 1));
  }

  #family<T>(definition: MetricDefinition, type: Metric["type"], create: () => T): MetricFamily<T> {
    const metric =
      this.#byName.get(definition.name) ?? ({ ...definition, type, source: new MetricFamily(create) } as Metric);
    this.#byName.set(definition.name, metric);
    const family = metric.source as MetricFamily<T>;
    if (!definition.labels?.length) family.with();
    return family;
  }
}
