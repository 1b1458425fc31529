// The formats of the file paths in a pod.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation/validation.go.
import type { NameRule } from "../../../model/names.ts";

export const noParentSteps: NameRule = (path) =>
  path.includes("..") && path.split("/").includes("..") ? "must not contain '..'" : undefined;

export const descendingPath: NameRule = (path) =>
  path.startsWith("/") ? "must be a relative path" : noParentSteps(path);

/** The kubelet keeps its own files in a volume under names that start with two dots. */
export const filePath: NameRule = (path) =>
  descendingPath(path) ?? (path.startsWith("..") ? "must not start with '..'" : undefined);
