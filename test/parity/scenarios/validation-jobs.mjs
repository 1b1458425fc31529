// The rules of Jobs and CronJobs.
import { cronJob, job, seeCreates, seePatches, template } from "./support/controllers.mjs";

const indexed = (spec, name) => job({ completionMode: "Indexed", completions: 3, parallelism: 3, ...spec }, name);
const onExit = (values, action = "FailJob") => ({
  podFailurePolicy: { rules: [{ action, onExitCodes: { operator: "In", values } }] },
});
const succeeding = (rule) => indexed({ successPolicy: { rules: [rule] } });
const TIMES = { startTime: "2025-01-01T00:00:00Z", completionTime: "2025-01-01T00:01:00Z" };
const ended = (types, status) => ({
  status: { conditions: types.map((type) => ({ type, status: "True" })), ...status },
});

const SCHEDULES = [
  ...["@midnight", "@reboot", "@every 1h30m", "@every 1d", "TZ=UTC 0 0 * * *", "0 0 * * * *", " 0  0 * * * "],
  ...["5/10", "*/0", "*/100", "59", "60", "5-1", "1,,2", "?", "1x"].map((minute) => `${minute} * * * *`),
  ...["0 0 31 2 *", "0 0 L * *", "0 0 1 JAN-mar *", "0 0 1 mon *"],
  ...["6", "7", "sun-sat", "fri-sun", "1#2"].map((weekday) => `0 0 * * ${weekday}`),
];
const ZONES = ["UTC", "Asia/Calcutta", "Etc/GMT+5", "europe/berlin", "PST", "Local", "+01:00", "", "constructor"];

export default async function (t) {
  await seeCreates(t, {
    ...Object.fromEntries(SCHEDULES.map((schedule) => [`the schedule ${schedule}`, cronJob({ schedule })])),
    ...Object.fromEntries(ZONES.map((timeZone) => [`the zone ${timeZone}`, cronJob({ timeZone })])),
    "a CronJob's own selector": cronJob({ jobTemplate: { spec: job({ manualSelector: true }).spec } }),
    "a manual selector of all pods": job({ manualSelector: true, selector: {} }),
    "a dot in a name": job({}, "a.b"),
    "a dot in an indexed name": indexed({}, "a.b"),
    "a limit for each index": indexed({ backoffLimitPerIndex: 1 }),
    "that limit without indexes": job({ backoffLimitPerIndex: 1 }),
    "exit codes": job(onExit([1, 2])),
    "exit codes out of order": job(onExit([2, 1])),
    "success as a failure": job(onExit([0])),
    "FailIndex without a limit": indexed(onExit([1], "FailIndex")),
    "a failure policy with restarts": job({ ...onExit([1]), template: template({ restartPolicy: "OnFailure" }) }),
    "two of two indexes": succeeding({ succeededIndexes: "0,2", succeededCount: 2 }),
    "three of two indexes": succeeding({ succeededIndexes: "0,2", succeededCount: 3 }),
    "an index beyond the end": succeeding({ succeededIndexes: "1-3" }),
    "a manager": job({ managedBy: "example.com/queue" }),
    "a manager without a domain": job({ managedBy: "queue" }),
  });
  await seePatches(t, job(), {
    "more parallelism": { spec: { parallelism: 2 } },
    "more completions": { spec: { parallelism: 2, completions: 2 } },
    complete: ended(["SuccessCriteriaMet", "Complete"], TIMES),
    "complete without its criteria": ended(["Complete"], TIMES),
    "complete without times": ended(["SuccessCriteriaMet", "Complete"]),
    "complete with an active pod": ended(["SuccessCriteriaMet", "Complete"], { ...TIMES, active: 1 }),
    failed: ended(["FailureTarget", "Failed"], { startTime: TIMES.startTime }),
    "failed with a completion time": ended(["FailureTarget", "Failed"], TIMES),
  });
  await seePatches(t, indexed({ backoffLimitPerIndex: 1 }, "indexed"), {
    "scaled in tandem": { spec: { parallelism: 4, completions: 4 } },
    "completions alone": { spec: { completions: 4 } },
    "indexes apart": { status: { completedIndexes: "0-1", failedIndexes: "2" } },
    "indexes that overlap": { status: { completedIndexes: "0-1", failedIndexes: "1" } },
  });
  const finished = job({}, "finished");
  await t.create(finished);
  const write = (patch) => t.admin.patch(`${t.path(finished)}/status`, patch);
  await t.must(write(ended(["SuccessCriteriaMet", "Complete"], { ...TIMES, succeeded: 1 })));
  await t.see("reopened", write(ended([], { completionTime: null })));
  await t.see("fewer succeeded", write({ status: { succeeded: 0 } }));
  await t.see("another start", write({ status: { startTime: "2024-01-01T00:00:00Z" } }));
  await t.see("another completion", write({ status: { completionTime: "2026-01-01T00:00:00Z" } }));
}
