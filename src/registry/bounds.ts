// Limits on what one object can add to the server's indexes. Kubernetes has none of them, so they are kept apart from
// validation, which the questions share: an object that a real cluster accepts must count in their answers.
import { tooLong, tooMany } from "../model/causes.ts";
import type { KubeObject } from "../model/objects.ts";
import type { StatusCause } from "../model/status.ts";

/** A name must fit in a URL. V8 also gives all strings of one length past 16,383 the same hash, which ruins a Map. */
const MAX_NAME_BYTES = 2048;

export interface Bound<T extends KubeObject = KubeObject> {
  readonly limit: number;
  measure(object: T): number;
  cause(measured: number): StatusCause;
}

export function atMost<T extends KubeObject>(
  limit: number,
  things: string,
  field: string,
  count: (object: T) => number | undefined,
): Bound<T> {
  return {
    limit,
    measure: (object) => count(object) ?? 0,
    cause: (measured) => tooMany(field, `${measured} ${things}, and the limit is ${limit}`),
  };
}

/** Bounds the length of each name. It measures the bytes of those that are too long, so that none can be added. */
export function namesIn<T extends KubeObject>(
  field: string,
  names: (object: T) => Iterable<string | undefined>,
): Bound<T> {
  return {
    limit: 0,
    measure(object) {
      let sum = 0;
      for (const name of names(object)) {
        // A character takes at most three bytes.
        const bytes = name && name.length * 3 > MAX_NAME_BYTES ? Buffer.byteLength(name) : 0;
        if (bytes > MAX_NAME_BYTES) sum += bytes;
      }
      return sum;
    },
    cause: () => tooLong(field, MAX_NAME_BYTES),
  };
}

const METADATA_BOUNDS: readonly Bound[] = [
  namesIn("metadata.name", ({ metadata }) => [metadata.name]),
  namesIn("metadata.generateName", ({ metadata }) => [metadata.generateName]),
  atMost(2000, "labels", "metadata.labels", ({ metadata: { labels } }) => labels && Object.keys(labels).length),
  atMost(1000, "finalizers", "metadata.finalizers", ({ metadata }) => metadata.finalizers?.length),
  atMost(1000, "owners", "metadata.ownerReferences", ({ metadata }) => metadata.ownerReferences?.length),
  namesIn("metadata.ownerReferences", ({ metadata: { ownerReferences = [] } }) =>
    ownerReferences.flatMap(({ apiVersion, kind, name, uid }) => [apiVersion, kind, name, uid]),
  ),
];

/** An object that is already past a limit may still be changed, as long as it goes no further. */
export function boundCauses(
  object: KubeObject,
  old: KubeObject | undefined,
  ofKind: readonly Bound[] = [],
): StatusCause[] {
  const causes: StatusCause[] = [];
  for (const { limit, measure, cause } of METADATA_BOUNDS.concat(ofKind)) {
    const measured = measure(object);
    if (measured > limit && !(old && measured <= measure(old))) causes.push(cause(measured));
  }
  return causes;
}
