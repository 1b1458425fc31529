// Chooses the view for a route.
import type { VNode } from "preact";
import { objectText } from "../../src/analysis/shared/rule-text.ts";
import { subjectText } from "../../src/analysis/shared/subjects.ts";
import { CanView } from "../can/can-view.tsx";
import { ObjectView } from "../objects/object-view.tsx";
import { OverviewView } from "../overview/overview-view.tsx";
import type { Route } from "../routes.ts";
import { SubjectView } from "../subject/subject-view.tsx";
import { NotFound } from "./failure.tsx";

const TITLES = { overview: "Overview", can: "Can this subject…?", unknown: "Not found" };

export function View({ route }: { route: Route }): VNode {
  switch (route.view) {
    case "overview":
      return <OverviewView />;
    case "subject":
      return <SubjectView subject={route.subject} tab={route.tab} />;
    case "object":
      return <ObjectView name={route.name} />;
    case "can":
      return <CanView />;
    case "unknown":
      return <NotFound />;
  }
}

/** The same for all the tabs of a page. */
export function pageOf(route: Route): string {
  if (route.view === "subject") return subjectText(route.subject);
  return route.view === "object" ? objectText(route.name) : TITLES[route.view];
}

export function titleOf(route: Route): string {
  return route.view === "subject" ? `${pageOf(route)}: ${route.tab}` : pageOf(route);
}
