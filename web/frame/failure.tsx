// What the page shows when something throws.
import type { VNode } from "preact";
import { messageOf } from "../../src/base/usage-error.ts";
import { OVERVIEW_HREF } from "../routes.ts";

export function Failure({ title, cause }: { title: string; cause: unknown }): VNode {
  return (
    <section class="card notice" role="alert">
      <h1>{title}</h1>
      <p class="mono">{messageOf(cause)}</p>
      <p class="muted">This says nothing about access. The command line answers the same questions.</p>
    </section>
  );
}

export function NotFound({ what = "such view" }: { what?: string }): VNode {
  return (
    <section class="card notice">
      <h1>Not found</h1>
      <p>This report has no {what}.</p>
      <p class="muted">
        Press <kbd>/</kbd> to search, or go to <a href={OVERVIEW_HREF}>the overview</a>.
      </p>
    </section>
  );
}
