/** Adds an annotation to the request's audit events. The first value of a key stays. Neither may hold a credential. */
export type Annotate = (key: string, value: string) => void;

export const NO_AUDIT: Annotate = () => {};
