// Compiled where the package is installed. The expected errors show that no type has decayed to `any`.
import { type Engine, loadEngine } from "kubevouch";
import { createGuard, serviceAccountClient } from "kubevouch/client";
import { startTestServer } from "kubevouch/testing";

const engine: Engine = await loadEngine({ paths: ["cluster"] });
engine.decide({ user: "ada", verb: "get", resource: "pods" }) satisfies boolean;
// @ts-expect-error A question needs a user.
engine.decide({ verb: "get", resource: "pods" });

const server = await startTestServer();
// @ts-expect-error The address is text.
server.url satisfies number;

const client = await serviceAccountClient({ name: "web", kubeconfig: server.kubeconfig });
(await client.kubeConfig()).getCurrentContext() satisfies string;
// @ts-expect-error A KubeConfig has no such method.
(await client.kubeConfig()).missing();
// @ts-expect-error There is no such option.
createGuard({ missing: true });
