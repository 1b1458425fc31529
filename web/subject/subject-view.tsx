import "./subject.css";
import type { VNode } from "preact";
import type { Holder } from "../../src/analysis/subjects.ts";
import { Heading } from "../parts/heading.tsx";
import { subjectHref, TABS, type Tab } from "../routes.ts";

const LABELS: Record<Tab, string> = { permissions: "Permissions", reach: "Reach", bindings: "Bindings and pods" };

export function SubjectView({ holder, tab }: { holder: Holder; tab: Tab }): VNode {
  return (
    <>
      <Heading name={{ namespace: "", ...holder }} />
      <nav class="subject-tabs" aria-label="Views of this subject">
        {TABS.map((each) => (
          <a key={each} href={subjectHref(holder, each)} aria-current={each === tab ? "page" : undefined}>
            {LABELS[each]}
          </a>
        ))}
      </nav>
    </>
  );
}
