// What matters most in a cluster, as plain data. Every subject is searched, and a search that is cut short says so.
import type { SourceProblem } from "../../sources/inventory/inventory.ts";
import { type Finding, lint } from "../lint/lint.ts";
import { Targets } from "../reach/targets.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { adminPaths } from "../shared/admin-paths.ts";
import type { Path } from "../shared/paths.ts";
import { type Subject, userOf } from "../shared/subjects.ts";
import { builtInTest } from "./built-in.ts";
import { type NodeReach, nodesByReach } from "./nodes.ts";
import { type Hop, waysToAdmin } from "./ways.ts";

export interface Listed {
  readonly holder: Subject;
  /** It is one of Kubernetes' own, and is listed for the rights that it has in every cluster. */
  readonly builtIn: boolean;
}

export interface Admin extends Listed {
  readonly paths: readonly Path[];
}

export interface Climber extends Listed {
  /** A shortest way to cluster-admin. */
  readonly way: readonly Hop[];
}

export interface Overview {
  /** How many accounts, users and groups were searched. */
  readonly subjects: number;
  /** Groups first, since each stands for many. */
  readonly admins: readonly Admin[];
  /** Those who can become cluster-admin, the shortest ways first. Nodes are in `nodes`. */
  readonly climbers: readonly Climber[];
  /** All of them, those that reach the most first. */
  readonly nodes: readonly NodeReach[];
  /** Errors first. */
  readonly findings: readonly Finding[];
  readonly problems: readonly SourceProblem[];
}

export function overview(model: AccessModel, apiAudiences: readonly string[]): Overview {
  const targets = new Targets(model, apiAudiences);
  const ways = waysToAdmin(targets);
  const isBuiltIn = builtInTest(targets);
  const listed = ways.map(({ holder, way }) => ({ holder, way, builtIn: isBuiltIn(holder, way) }));
  return {
    subjects: targets.holders.size,
    admins: listed
      .filter(({ way }) => way.length === 0)
      .map(({ holder, builtIn }) => ({ holder, builtIn, paths: adminPaths(model, userOf(holder)) })),
    climbers: listed.filter(({ way }) => way.length > 0).sort((a, b) => a.way.length - b.way.length),
    nodes: nodesByReach(targets, ways),
    findings: lint(model).sort((a, b) => Number(b.severity === "error") - Number(a.severity === "error")),
    problems: model.inventory.problems,
  };
}
