import type { ComponentChildren, VNode } from "preact";
import type { ObjectName } from "../../src/authz/evidence.ts";
import { useExplorer } from "../context.ts";
import { Origin } from "./facts.tsx";
import { Name } from "./links.tsx";

/** The top of a subject's or an object's page. The children are facts, shown after the place where it is written. */
export function Heading({ name, children }: { name: ObjectName; children?: ComponentChildren }): VNode {
  return (
    <div class="heading">
      <h1>
        <Name of={name} />
      </h1>
      <div class="heading-facts">
        <Origin origin={useExplorer().model.find(name)?.origin} />
        {children}
      </div>
    </div>
  );
}
