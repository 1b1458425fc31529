// Helm's names for a release.

/** The annotations by which Helm knows a release's objects. */
export const HELM_OWNER = { release: "meta.helm.sh/release-name", namespace: "meta.helm.sh/release-namespace" };

/** What `helm template` calls a release that is given no name. */
export const UNNAMED_RELEASE = "release-name";
