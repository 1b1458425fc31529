// The page of a subject, with its tabs.
import "./subject.css";
import type { VNode } from "preact";
import { isNamed, subjectArgument } from "../../src/analysis/explorer/subject-facts.ts";
import { type Subject, userOf } from "../../src/analysis/shared/subjects.ts";
import { clusterIndexOf, useExplorer } from "../context.ts";
import { Heading } from "../parts/heading.tsx";
import { PermissionsView } from "../permissions/permissions-view.tsx";
import { ReachView } from "../reach/reach-view.tsx";
import { canHref, subjectHref, TABS, type Tab } from "../routes.ts";
import { BindingsTab, hasPods } from "./bindings-tab.tsx";

const LABELS: Record<Tab, string> = { permissions: "Permissions", reach: "Reach", bindings: "Bindings" };

export function SubjectView({ subject, tab }: { subject: Subject; tab: Tab }): VNode {
  return (
    <>
      <Heading name={{ namespace: "", ...subject }}>
        <Facts subject={subject} />
      </Heading>
      <nav class="subject-tabs" aria-label="Views of this subject">
        {TABS.map((each) => (
          <a key={each} href={subjectHref(subject, each)} aria-current={each === tab ? "page" : undefined}>
            {each === "bindings" && hasPods(subject) ? "Bindings and pods" : LABELS[each]}
          </a>
        ))}
        <a
          class="button"
          href={canHref({
            as: subjectArgument(subject),
            namespace: "namespace" in subject ? subject.namespace : undefined,
          })}
        >
          Can it…?
        </a>
      </nav>
      {tab === "reach" && <ReachView subject={subject} />}
      {tab === "permissions" && <PermissionsView subject={subject} />}
      {tab === "bindings" && <BindingsTab subject={subject} />}
    </>
  );
}

function Facts({ subject }: { subject: Subject }): VNode {
  const explorer = useExplorer();
  const isKnown = explorer.model.find({ namespace: "", ...subject }) || isNamed(clusterIndexOf(explorer), subject);
  const groups = userOf(subject).groups.filter((name) => subject.kind !== "Group" || name !== subject.name);
  return (
    <>
      {groups.length > 0 && (
        <span class="subject-groups">
          {subject.kind === "Group" ? "Its members are also in" : "In the groups"}
          {groups.map((name) => (
            <a key={name} href={subjectHref({ kind: "Group", name })}>
              {name}
            </a>
          ))}
        </span>
      )}
      {!isKnown && <span class="badge warn">Nothing in the sources names it, so it has only what its groups have</span>}
    </>
  );
}
