import { expect, test } from "vitest";
import { cluster, WIDGETS, widget } from "../../../controllers/support.ts";
import { collectionOf } from "../../../support/engine.ts";

test("the series of a custom resource go with its definition, and others stay", async () => {
  const { create, remove, admin } = await cluster();
  await create(WIDGETS, widget("default", "w"));
  await admin.open("GET", `${collectionOf(widget("default", "w"))}?watch=1`);
  const metricsOf = async (resource) => {
    const lines = (await admin.get("/metrics")).body
      .split("\n")
      .filter((line) => line.includes(`resource="${resource}`));
    return [...new Set(lines.map((line) => line.split("{")[0]))];
  };
  expect(await metricsOf("widgets")).toEqual(
    expect.arrayContaining([
      "apiserver_longrunning_requests",
      "apiserver_request_duration_seconds_sum",
      "apiserver_request_total",
    ]),
  );
  await remove(WIDGETS);
  expect(await metricsOf("widgets")).toEqual([]);
  expect(await metricsOf("customresourcedefinitions")).toContain("apiserver_request_total");
});
