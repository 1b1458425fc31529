import type { History } from "../history.ts";
import { inOrder, type Sighting } from "./sightings.ts";

/** A version names one commit, and a commit has one version. */
export function* reusedVersions(_: History, sightings: readonly Sighting[]): Iterable<string> {
  const commits = new Map<number, string>();
  const versions = new Map<string, number>();
  for (const { key, value = "deleted", version } of sightings) {
    if (version === undefined) continue;
    const commit = `${key} (${value})`;
    const [otherCommit, otherVersion] = [commits.get(version) ?? commit, versions.get(commit) ?? version];
    if (otherCommit !== commit) yield `${version} is the version of both ${otherCommit} and ${commit}`;
    if (otherVersion !== version) yield `${commit} has the versions ${otherVersion} and ${version}`;
    commits.set(version, otherCommit);
    versions.set(commit, otherVersion);
  }
}

/** A write gets a version above all that were known when it began, and a list is at none below them. */
export function* fallenVersions({ writes, reads }: History, sightings: readonly Sighting[]): Iterable<string> {
  let highest = 0;
  const learn = ({ version = 0 }: Sighting): void => {
    highest = Math.max(highest, version);
  };
  for (const operation of inOrder([...writes, ...reads], sightings, learn)) {
    const { version, began } = operation;
    const least = "verb" in operation ? highest + 1 : highest;
    if (version !== undefined && version < least) yield `${version} was given at tick ${began}, after ${highest}`;
  }
}
