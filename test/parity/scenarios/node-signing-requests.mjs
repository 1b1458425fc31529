// A node asks the two kubelet signers only for certificates in its own name.
import { grant, signingRequest } from "./support/node.mjs";

const REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
const SIGNERS = [
  "kubernetes.io/kube-apiserver-client-kubelet",
  "kubernetes.io/kubelet-serving",
  "kubernetes.io/kube-apiserver-client",
  "example.test/signer",
];
const SUBJECTS = {
  itself: "/O=system:nodes/CN=system:node:node-a",
  "itself in another group": "/O=dev/CN=system:node:node-a",
  "another node": "/O=system:nodes/CN=system:node:node-b",
  "a longer name": "/O=system:nodes/CN=system:node:node-ab",
  "its name without the prefix": "/O=system:nodes/CN=node-a",
  "no common name": "/O=system:nodes",
};

export default async function (t) {
  const nodeA = t.as("node-a");
  let count = 0;
  const make = (signer, subject) => signingRequest(t, `request-${++count}`, signer, subject);
  for (const signer of SIGNERS) {
    for (const [name, subject] of Object.entries(SUBJECTS))
      await t.see(`${signer} for ${name}`, nodeA.post(REQUESTS, make(signer, subject)), (body) => body.spec.username);
    const garbled = make(signer, SUBJECTS.itself);
    garbled.spec.request = Buffer.from("not PEM").toString("base64");
    await t.see(`${signer} with an unreadable request`, nodeA.post(REQUESTS, garbled));
  }

  await grant(
    t,
    "requester",
    { kind: "User", name: "alice" },
    { apiGroups: ["certificates.k8s.io"], resources: ["certificatesigningrequests"], verbs: ["create"] },
  );
  const foreign = make(SIGNERS[0], SUBJECTS["another node"]);
  await t.see("a user who is no node asks for any node", t.as("alice").post(REQUESTS, foreign));
  await t.see("node reads somebody else's request", nodeA.get(t.path(foreign)));
  await t.see("node lists requests", nodeA.get(REQUESTS));
  const own = `${REQUESTS}/request-1`;
  await t.see(
    "node approves its request",
    nodeA.patch(`${own}/approval`, { status: { conditions: [{ type: "Approved", status: "True" }] } }),
  );
  await t.see("node labels its request", nodeA.patch(own, { metadata: { labels: { a: "b" } } }));
  await t.see("node deletes its request", nodeA.delete(own));
}
