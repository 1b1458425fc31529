// What a webhook's reply does to the write: refusals, warnings, bad replies, timeouts and the failure policy.
import { setTimeout as sleep } from "node:timers/promises";
import { configMap } from "../lib/objects.mjs";
import { echoed, inCase, onlyCase, patched, webhooks } from "./support/access.mjs";

const no = (status) => ({ allowed: false, status });
// Fields of the response, or a function that is given the good reply and the HTTP response.
const REPLIES = {
  allows: {},
  "allows-with-a-status": { status: { code: 403, message: "MESSAGE" } },
  warns: { warnings: ["FIRST", "SECOND", "FIRST"] },
  refuses: no(),
  "omits-allowed": { allowed: undefined },
  "refuses-with-a-message": no({ message: "MESSAGE" }),
  "refuses-with-a-reason": no({ reason: "MESSAGE" }),
  "refuses-403": no({ code: 403, reason: "Forbidden", message: "MESSAGE" }),
  "refuses-200": no({ code: 200 }),
  "refuses-503": no({ code: 503 }),
  "refuses-and-warns": { ...no(), warnings: ["FIRST"] },
  "wrong-uid": { uid: "other" },
  patches: patched({ op: "add", path: "/data", value: { a: "b" } }),
  "no-response": (good) => ({ ...good, response: undefined }),
  "no-kind": (good) => ({ response: good.response }),
  "other-version": (good) => ({ ...good, apiVersion: "admission.k8s.io/v1beta1" }),
  "http-500": (good, http) => Object.assign(http, { statusCode: 500 }) && good,
  "http-201": (good, http) => Object.assign(http, { statusCode: 201 }) && good,
  "not-json": (_good, http) => void http.setHeader("content-type", "application/json").end("{not json"),
  "hangs-up": (_good, http) => void http.destroy().end(),
  slow: (good) => sleep(2000, good),
};
const VARIANTS = [
  ["Validating", "Fail"],
  ["Validating", "Ignore"],
  ["Mutating", "Fail"],
  ["Mutating", "Ignore"],
];

export default async function (t) {
  const calls = [];
  const { url } = await t.space.mock(({ apiVersion, kind, request }, { url: path }, http) => {
    calls.push({ apiVersion, path });
    const good = { apiVersion, kind, response: { uid: request.uid, allowed: true } };
    const reply = REPLIES[request.name] ?? {};
    return typeof reply === "function" ? reply(good, http) : { ...good, response: { ...good.response, ...reply } };
  });
  const mock = { url, caBundle: t.space.caBundle };
  const hook = (name, rest) => ({ name, objectSelector: onlyCase(name), ...rest });
  for (const [type, failurePolicy] of VARIANTS) {
    const name = `${type}-${failurePolicy}`.toLowerCase();
    await t.create(
      webhooks(
        type,
        name,
        mock,
        hook(name, { failurePolicy }),
        hook(`${name}-hasty`, { failurePolicy, timeoutSeconds: 1 }),
      ),
    );
  }
  const stranger = Buffer.from(t.space.certificate("stranger").cert).toString("base64");
  await t.create(
    webhooks(
      "Validating",
      "more",
      mock,
      hook("patient", { timeoutSeconds: 5 }),
      hook("untrusted", { clientConfig: { url, caBundle: stranger } }),
      hook("beta-first", { admissionReviewVersions: ["v9", "v1beta1", "v1"] }),
      hook("none-on-dry-run", { sideEffects: "NoneOnDryRun" }),
      ...[1, 2, 3].map((i) => hook(`parallel-${i}`, { objectSelector: onlyCase("parallel"), timeoutSeconds: 5 })),
    ),
  );
  await t.settle(1500);

  const write = (label, name, query = "?dryRun=All") =>
    t.admin.post(`/api/v1/namespaces/default/configmaps${query}`, configMap("default", name, inCase(label)));
  for (const [type, failurePolicy] of VARIANTS) {
    for (const name of Object.keys(REPLIES)) {
      const label = `${type}, ${failurePolicy}: ${name}`;
      const reply = await t.see(
        label,
        write(`${type}-${failurePolicy}${name === "slow" ? "-hasty" : ""}`.toLowerCase(), name),
        ({ data }) => data,
      );
      if (failurePolicy === "Fail" && /warns|with-a|403/.test(name))
        await t.see(`${label}: texts passed on`, echoed(reply, "MESSAGE", "FIRST", "SECOND"));
    }
  }
  await t.see("the Warning header", (await write("validating-fail", "warns")).headers.warning);
  await t.see("slow but in time", write("patient", "slow"));
  await t.see("a caBundle without the server's authority", write("untrusted", "allows"));

  const sent = async (label, pending) => {
    calls.length = 0;
    await t.see(label, { code: (await pending).code, calls: calls.toSorted((a, b) => a.path.localeCompare(b.path)) });
  };
  await sent("the first known review version is used", write("beta-first", "allows"));
  await sent("v1beta1 replies need no uid", write("beta-first", "wrong-uid"));
  await sent("NoneOnDryRun is called on a dry run", write("none-on-dry-run", "allows"));
  await sent("a 500 is not retried", write("validating-fail", "http-500"));
  await sent("every validating webhook is called despite a refusal", write("parallel", "refuses"));
  for (const name of ["allows", "refuses"]) {
    await write("validating-fail", name, "");
    await t.see(`stored after the webhook ${name}`, t.admin.get(t.path(configMap("default", name))));
  }
}
