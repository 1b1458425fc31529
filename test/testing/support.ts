import { request } from "node:https";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { launch } from "../../src/testing/launch.ts";

export const RBAC = "rbac.authorization.k8s.io";
export const MAPS = "/api/v1/namespaces/shop/configmaps";
export const ADMIN = { user: "root", groups: ["system:masters"] };
export const WEB = { serviceAccount: "shop/web" };

export async function started(options?) {
  const { server } = await launch(options);
  onTestFinished(server.stop);
  return server;
}

export function call(server, { https }, method, path, body?, type = "application/json") {
  const options = {
    ...https,
    ca: server.ca,
    method,
    agent: false,
    headers: { ...https.headers, "content-type": type },
  };
  return new Promise<{ code; body }>((resolve, reject) => {
    request(server.url + path, options, async (answer) =>
      resolve({ code: answer.statusCode, body: JSON.parse(await text(answer)) }),
    )
      .on("error", reject)
      .end(body && JSON.stringify(body));
  });
}

export function whoAmI(server, credentials) {
  return call(server, credentials, "POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", {});
}

export function rule(verbs, resource, group = "") {
  return { apiGroups: [group], resources: [resource], verbs };
}

/** A Role in `shop`, bound to the account `web`. */
export function granted(...rules) {
  const common = { apiVersion: `${RBAC}/v1`, metadata: { namespace: "shop", name: "web" } };
  const subjects = [{ kind: "ServiceAccount", namespace: "shop", name: "web" }];
  return [
    { ...common, kind: "Role", rules },
    { ...common, kind: "RoleBinding", roleRef: { apiGroup: RBAC, kind: "Role", name: "web" }, subjects },
  ];
}
