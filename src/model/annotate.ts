import type { KubeObject } from "./objects.ts";

/** The objects that admission was shown. They are read when the event is written, and so after any mutation. */
export interface AdmittedObjects {
  readonly object?: KubeObject | undefined;
  readonly oldObject?: KubeObject | undefined;
}

/**
 * Adds an annotation to the request's audit events. The first value of a key stays. Admission passes `shown`, since
 * policies and webhooks may quote what they saw. Without it, neither key nor value may hold a credential.
 */
export type Annotate = (key: string, value: string, shown?: AdmittedObjects) => void;

export const NO_AUDIT: Annotate = () => {};
