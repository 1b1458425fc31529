// A node joins: bootstrap token, request, automatic approval, certificate, life as that node, and renewal.
import { setTimeout as sleep } from "node:timers/promises";
import { binding, node, pod, role, secret } from "../lib/objects.mjs";
import {
  BOOTSTRAP_SECRET,
  bootstrapSecret,
  CSRS,
  conditions,
  csr,
  seeName,
  signerDone,
  signingRequest,
  unbase64,
  whoami,
} from "./support/credentials.mjs";

const KUBELET = "kubernetes.io/kube-apiserver-client-kubelet";
const WORKERS = "system:bootstrappers:workers";

export const prepare = async (space) => ({
  flags: { "enable-bootstrap-token-auth": true },
  controllerFlags: {
    "cluster-signing-cert-file": space.path("ca.crt"),
    "cluster-signing-key-file": space.path("ca.key"),
  },
});

export default async function (t) {
  const grant = (name, group) => binding(null, `join:${name}`, role(null, name), [{ kind: "Group", name: group }]);
  const forNode = (name, extensions) => signingRequest(t.space, `/O=system:nodes/CN=system:node:${name}`, extensions);
  const [worker, guest] = ["worker", "guest0"].map((id) => t.bearer(`${id}.${BOOTSTRAP_SECRET}`));
  await t.create(bootstrapSecret("worker", { "auth-extra-groups": WORKERS }), bootstrapSecret("guest0"));

  const first = forNode("new");
  await t.see("request before any binding", worker.post(CSRS, csr("first", first, KUBELET)));
  await t.create(
    grant("system:node-bootstrapper", "system:bootstrappers"),
    grant("system:certificates.k8s.io:certificatesigningrequests:nodeclient", WORKERS),
    grant("system:certificates.k8s.io:certificatesigningrequests:selfnodeclient", "system:nodes"),
  );
  await t.see("request", worker.post(CSRS, csr("first", first, KUBELET)), ({ spec }) => ({
    username: spec.username,
    groups: spec.groups.toSorted(),
  }));
  await signerDone(t, "first");
  const fetched = await t.see("approved and signed", worker.get(`${CSRS}/first`), (body) => ({
    conditions: conditions(body),
    reason: body.status.conditions[0].reason,
  }));
  const joined = t.presenting({ cert: unbase64(fetched.body.status.certificate), key: first.key });
  await t.see("who the certificate is", whoami(joined), ({ status: { userInfo } }) => ({
    username: userInfo.username,
    groups: userInfo.groups.toSorted(),
  }));

  await t.see("bootstrap token registers the node", worker.post("/api/v1/nodes", node("new")));
  await t.see("certificate registers the node", joined.post("/api/v1/nodes", node("new")));
  await t.see("certificate registers another node", joined.post("/api/v1/nodes", node("other")));
  await t.create(
    secret("default", "mine"),
    secret("default", "theirs"),
    pod("default", "app", { nodeName: "new", imagePullSecrets: [{ name: "mine" }] }),
  );
  for (const name of ["mine", "theirs"])
    await t.see(`node reads the secret "${name}"`, joined.get(`/api/v1/namespaces/default/secrets/${name}`));

  const serving = (name) => [
    forNode(name, [`subjectAltName=DNS:${name}`]),
    "kubernetes.io/kubelet-serving",
    { usages: ["digital signature", "server auth"] },
  ];
  const manual = {
    "token-without-nodeclient": [guest, forNode("guest"), KUBELET],
    "user-subject": [worker, signingRequest(t.space, "/O=system:nodes/CN=dana"), KUBELET],
    "second-group": [worker, signingRequest(t.space, "/O=system:nodes/O=system:masters/CN=system:node:x"), KUBELET],
    "dns-name": [worker, forNode("x", ["subjectAltName=DNS:x"]), KUBELET],
    "server-usage": [worker, forNode("x"), KUBELET, { usages: ["digital signature", "client auth", "server auth"] }],
    "general-signer": [worker, forNode("x"), "kubernetes.io/kube-apiserver-client"],
    "serving-certificate": [joined, ...serving("new")],
  };
  for (const [name, [client, ...rest]] of Object.entries(manual)) await t.must(client.post(CSRS, csr(name, ...rest)));
  await t.see(
    "node asks for the client certificate of another node",
    joined.post(CSRS, csr("theft", forNode("other"), KUBELET)),
  );
  await t.see(
    "node asks for the serving certificate of another node",
    joined.post(CSRS, csr("serving-theft", ...serving("other"))),
  );
  await t.see(
    "requester approves its own request",
    guest.patch(`${CSRS}/token-without-nodeclient/approval`, {
      status: { conditions: [{ type: "Approved", status: "True" }] },
    }),
  );

  for (const [name, client] of Object.entries({ renewal: joined, "token-again-for-an-existing-node": worker })) {
    const request = forNode("new");
    await t.must(client.post(CSRS, csr(name, request, KUBELET)));
    await seeName(
      t,
      name,
      t.presenting({ cert: unbase64((await signerDone(t, name)).status.certificate), key: request.key }),
    );
  }
  await seeName(t, "first certificate after the renewal", joined);
  await sleep(500); // later requests are through by now, so the approver has seen these
  for (const name of Object.keys(manual))
    await t.see(`not approved: ${name}`, t.admin.get(`${CSRS}/${name}`), conditions);
}
