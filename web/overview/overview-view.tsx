// The first page: the headline figures and their lists.
import "./overview.css";
import type { VNode } from "preact";
import { Admins, EscalatingSubjects } from "./admins.tsx";
import { Figures } from "./figures.tsx";
import { Findings, Problems } from "./findings.tsx";
import { Nodes } from "./nodes.tsx";

export function OverviewView(): VNode {
  return (
    <div class="overview">
      <h1>Overview</h1>
      <Figures />
      <Admins />
      <EscalatingSubjects />
      <Nodes />
      <Findings />
      <Problems />
    </div>
  );
}
