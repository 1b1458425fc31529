// The first page: the headline figures and their lists.
import "./overview.css";
import type { VNode } from "preact";
import { Violations } from "../violations/violations.tsx";
import { Admins, EscalatingSubjects } from "./admins.tsx";
import { Closures, NotFollowed } from "./caveats.tsx";
import { Figures } from "./figures.tsx";
import { Findings, Problems } from "./findings.tsx";
import { Nodes } from "./nodes.tsx";
import { Roots } from "./roots.tsx";

export function OverviewView(): VNode {
  return (
    <div class="overview">
      <h1>Overview</h1>
      <Roots />
      <Figures />
      <Violations />
      <Admins />
      <EscalatingSubjects />
      <NotFollowed />
      <Closures />
      <Nodes />
      <Findings />
      <Problems />
    </div>
  );
}
