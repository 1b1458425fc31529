// The body of the admission-policy-cel… scenarios, which differ only in their expressions.
import { pod } from "../../lib/objects.mjs";
import { intercept, policy } from "./access.mjs";

export const SUBJECT = pod(
  "default",
  "web",
  {
    serviceAccountName: "default",
    automountServiceAccountToken: false,
    hostNetwork: false,
    terminationGracePeriodSeconds: 5,
    containers: [
      {
        name: "app",
        image: "registry.example.com/app:1.2.3",
        ports: [{ containerPort: 8080 }],
        resources: { limits: { memory: "512Mi" } },
        securityContext: { runAsNonRoot: true },
      },
      { name: "proxy", image: "proxy:latest" },
    ],
  },
  { labels: { app: "web", "example.com/team": "red" } },
);

export async function observeExpressions(t, expressions) {
  const matchConstraints = { resourceRules: [intercept({ resources: ["pods"] })] };
  const accepted = [];
  for (const [i, expression] of expressions.entries()) {
    // With errors ignored, a true expression fails only its negation, a false one only itself, and an error neither.
    const validations = [
      { expression, message: `<${i} false>` },
      { expression: `!(${expression})`, message: `<${i} true>` },
    ];
    const matchConditions = [{ name: "own-turn", expression: `object.metadata.annotations.case == '${i}'` }];
    const [written, bound] = policy(
      `cel-${i}`,
      { matchConstraints, matchConditions, failurePolicy: "Ignore", validations },
      { validationActions: ["Warn"] },
    );
    const { code } = await t.admin.post(t.collection(written), written);
    if (code === 201) await t.must(t.admin.post(t.collection(bound), bound));
    accepted.push(code === 201);
  }
  await t.settle(3500);
  for (const [i, expression] of expressions.entries()) {
    await t.see(expression, accepted[i] ? await outcome(t, i) : "rejected");
  }
}

async function outcome(t, i) {
  const subject = { ...SUBJECT, metadata: { ...SUBJECT.metadata, annotations: { case: `${i}` } } };
  const { code, headers } = await t.admin.post(`${t.collection(subject)}?dryRun=All`, subject);
  if (code !== 201) throw new Error(`the pod was answered with ${code}`);
  return [true, false].find((value) => headers.warning?.includes(`<${i} ${value}>`)) ?? "error";
}
