// Numbers about the server, cheap enough to keep for every request. Text is made only when they are scraped.

export interface MetricDefinition {
  readonly name: string;
  readonly help: string;
  readonly labels?: readonly string[];
}

export type Sample = readonly [labelValues: readonly string[], value: number];

export class Count {
  value = 0;

  add(amount = 1): void {
    this.value += amount;
  }
}

export class Distribution {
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

interface Branch<T> {
  next?: Map<string, Branch<T>>;
  series?: T;
}

const MOST_SERIES = 5000;

/** One metric's series. Past a bound, new ones share the label value `other`, so that memory cannot grow for ever. */
export class Family<T> {
  readonly series: (readonly [labelValues: readonly string[], series: T])[] = [];
  readonly #root: Branch<T> = {};
  readonly #create: () => T;

  constructor(create: () => T) {
    this.#create = create;
  }

  /** One value for each label, in order. None may be text that a caller is free to choose. */
  with(...values: string[]): T {
    let branch: Branch<T> | undefined = this.#root;
    for (const value of values) branch = branch?.next?.get(value);
    return branch?.series ?? this.#add(this.series.length < MOST_SERIES ? values : values.map(() => "other"));
  }

  #add(values: readonly string[]): T {
    let branch = this.#root;
    for (const value of values) {
      branch.next ??= new Map();
      const next = branch.next.get(value) ?? {};
      branch.next.set(value, next);
      branch = next;
    }
    if (!branch.series) {
      branch.series = this.#create();
      this.series.push([values, branch.series]);
    }
    return branch.series;
  }
}

export interface Metric extends MetricDefinition {
  readonly type: "counter" | "gauge" | "histogram";
  readonly source: Family<Count> | Family<Distribution> | (() => Iterable<Sample>);
}

/** A name that is asked for twice gives the same metric, so a part that is rebuilt at a reload keeps its numbers. */
export class Metrics {
  readonly #byName = new Map<string, Metric>();

  counter(definition: MetricDefinition): Family<Count> {
    return this.#family(definition, "counter", () => new Count());
  }

  gauge(definition: MetricDefinition): Family<Count> {
    return this.#family(definition, "gauge", () => new Count());
  }

  histogram(definition: MetricDefinition, bounds: readonly number[]): Family<Distribution> {
    return this.#family(definition, "histogram", () => new Distribution(bounds));
  }

  /** A metric that is worked out at each scrape. */
  computed(definition: MetricDefinition, type: "counter" | "gauge", source: () => Iterable<Sample>): void {
    this.#byName.set(definition.name, { ...definition, type, source });
  }

  all(): Metric[] {
    return [...this.#byName.values()].sort((one, other) => (one.name < other.name ? -1 : 1));
  }

  #family<T>(definition: MetricDefinition, type: Metric["type"], create: () => T): Family<T> {
    const metric = this.#byName.get(definition.name) ?? ({ ...definition, type, source: new Family(create) } as Metric);
    this.#byName.set(definition.name, metric);
    const family = metric.source as Family<T>;
    if (!definition.labels?.length) family.with();
    return family;
  }
}
