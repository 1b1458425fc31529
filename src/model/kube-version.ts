// The versions of Kubernetes that the questions can judge by. The server itself is always DEFAULT_KUBE_VERSION.

/** A minor version, such as "1.32". */
export type KubeVersion = string;

export const DEFAULT_KUBE_VERSION: KubeVersion = "1.34";
const OLDEST_MINOR = 29;
const NEWEST_RECORDED_MINOR = 34;
const NEWEST_MINOR = 37;
export const KNOWN_KUBE_VERSIONS = `1.${OLDEST_MINOR} to 1.${NEWEST_MINOR}`;

/** Takes "1.32", "v1.32.3" and a provider's "v1.32.3-eks-1a2b3c". */
export function parseKubeVersion(text: string): KubeVersion | undefined {
  const [, major, minor] = /^v?(\d{1,3})\.(\d{1,3})(?:$|[.+-])/.exec(text.trim()) ?? [];
  return major === undefined ? undefined : `${Number(major)}.${Number(minor)}`;
}

/** Such as 32 for "1.32". */
export function minorOf(version: KubeVersion): number {
  return Number(version.split(".")[1]);
}

/** Whether the version's rules were recorded from a real server, only read from its source, or are not known. */
export function versionStatus(version: KubeVersion): "recorded" | "unverified" | "unknown" {
  const [major, minor = 0] = version.split(".").map(Number);
  if (major !== 1 || minor < OLDEST_MINOR || minor > NEWEST_MINOR) return "unknown";
  return minor > NEWEST_RECORDED_MINOR ? "unverified" : "recorded";
}

/** The version by whose rules one is judged: itself, or the nearest that is known. */
export function nearestKnownVersion(version: KubeVersion): KubeVersion {
  return `1.${knownMinor(version)}`;
}

/** An unknown version counts as the nearest known one. */
export function isAtLeast(version: KubeVersion, since: KubeVersion): boolean {
  return knownMinor(version) >= knownMinor(since);
}

function knownMinor(version: KubeVersion): number {
  const [major = 1, minor = 0] = version.split(".").map(Number);
  if (major !== 1) return major < 1 ? OLDEST_MINOR : NEWEST_MINOR;
  return Math.min(Math.max(minor, OLDEST_MINOR), NEWEST_MINOR);
}
