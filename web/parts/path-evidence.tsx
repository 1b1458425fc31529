// Why something is allowed: one step a line, each with the place where it is written.
import type { ComponentChildren, VNode } from "preact";
import type { Path } from "../../src/analysis/shared/paths.ts";
import { quotedList } from "../../src/analysis/shared/rule-text.ts";
import { subjectOf } from "../../src/analysis/shared/subjects.ts";
import type { ObjectName, RbacEvidence } from "../../src/authz/evidence.ts";
import { explain } from "../../src/authz/explain.ts";
import { MASTERS } from "../../src/model/users.ts";
import type { Origin as Place } from "../../src/sources/inventory/inventory.ts";
import { useExplorer } from "../context.ts";
import { Origin, Rule } from "./facts.tsx";
import { ObjectLink, SubjectLink } from "./links.tsx";

export function PathEvidence({ path }: { path: Path }): VNode {
  return (
    <ol class="evidence">
      <Steps path={path} />
      {path.names && <Step>Only for {quotedList(path.names)}</Step>}
    </ol>
  );
}

function Steps({ path }: { path: Path }): VNode {
  switch (path.by) {
    case "rbac":
      return <GrantSteps evidence={path} />;
    case "node-tie":
      return (
        <>
          {[{ kind: "Node", namespace: "", name: path.node }, ...path.chain].map((link) => (
            <ObjectStep key={link} name={link} />
          ))}
        </>
      );
    case "masters":
      return <Step>The group {MASTERS} may do everything, and no binding can change that.</Step>;
    case "node-rule":
      return (
        <Step>
          The Node authorizer allows {path.scope === "own" ? "a node this for what is its own" : "every node this"}.
        </Step>
      );
    default:
      return <Step>{explain(path)}</Step>;
  }
}

function GrantSteps({ evidence }: { evidence: RbacEvidence }): VNode {
  const { model } = useExplorer();
  const { binding, subject, role, rule, aggregatedFrom } = evidence;
  // A path that went through JSON carries its own origins. Its rule is a copy, so it cannot be looked up in the role.
  const ruleOrigin = (evidence as Path).origins?.rule ?? model.originOfRule(evidence);
  return (
    <>
      <Step origin={model.find(binding)?.origin}>
        <ObjectLink name={binding} /> <span class="muted">binds</span> <SubjectLink subject={subjectOf(subject)} />
      </Step>
      <ObjectStep name={role} />
      {aggregatedFrom !== undefined && <ObjectStep lead="aggregated from " name={{ ...role, name: aggregatedFrom }} />}
      <Step origin={ruleOrigin}>
        <Rule rule={rule} />
      </Step>
    </>
  );
}

function ObjectStep({ name, lead }: { name: ObjectName; lead?: string }): VNode {
  return (
    <Step origin={useExplorer().model.find(name)?.origin}>
      {lead && <span class="muted">{lead}</span>}
      <ObjectLink name={name} />
    </Step>
  );
}

function Step({ origin, children }: { origin?: Place; children: ComponentChildren }): VNode {
  return (
    <li>
      <span>{children}</span> <Origin origin={origin} />
    </li>
  );
}
