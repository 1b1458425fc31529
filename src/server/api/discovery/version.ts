// The answer of /version.
// Upstream: k8s.io/apimachinery/pkg/version/types.go.
/** Clients choose their features by this, so it is the version of Kubernetes that kubevouch answers as. */
export const VERSION = {
  major: "1",
  minor: "34",
  emulationMajor: "1",
  emulationMinor: "34",
  minCompatibilityMajor: "1",
  minCompatibilityMinor: "33",
  gitVersion: "v1.34.3+kubevouch",
  gitCommit: "",
  gitTreeState: "",
  buildDate: "",
  goVersion: "",
  compiler: `node ${process.version}`,
  platform: `${process.platform}/${process.arch}`,
};

export const OPENAPI_INFO = { title: "Kubernetes", version: VERSION.gitVersion };
