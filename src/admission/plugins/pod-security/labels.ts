// The labels by which a Namespace chooses its Pod Security levels.
// Upstream: k8s.io/pod-security-admission/api.
import { own } from "../../../base/json.ts";
import type { StringMap } from "../../../model/objects.ts";
import { LEVELS, type Level } from "./standards.ts";

export const LABEL_PREFIX = "pod-security.kubernetes.io/";
export const ENFORCE_LABEL = `${LABEL_PREFIX}enforce`;
export const MODES = ["enforce", "audit", "warn"] as const;
export type Mode = (typeof MODES)[number];

export interface LevelVersion {
  readonly level: Level;
  /** `latest`, or such as `v1.30`. */
  readonly version: string;
}

export const UNRESTRICTED: LevelVersion = { level: "privileged", version: "latest" };

export function parseLevel(text: string): Level | undefined {
  return LEVELS.find((level) => level === text);
}

export function isVersion(text: string): boolean {
  return /^(?:latest|v1\.(?:0|[1-9]\d*))$/.test(text);
}

/** A level that does not parse is enforced as `restricted`, and neither warned of nor audited. */
export function levelVersionOf(labels: StringMap | undefined, mode: Mode, fallback = UNRESTRICTED): LevelVersion {
  const level = own(labels, LABEL_PREFIX + mode) ?? fallback.level;
  const version = own(labels, `${LABEL_PREFIX}${mode}-version`) ?? fallback.version;
  return {
    level: parseLevel(level) ?? (mode === "enforce" ? "restricted" : "privileged"),
    version: isVersion(version) ? version : "latest",
  };
}

/** The minor version of the standards that applies. A server knows none newer than its own. */
export function effectiveMinor({ version }: LevelVersion, serverMinor: number): number {
  return version === "latest" ? serverMinor : Math.min(Number(version.slice("v1.".length)), serverMinor);
}
