import { Command } from "commander";
import { expect, test } from "vitest";
import { buildServerOptions, serveFlags } from "../../../src/cli/commands/serve/options.ts";
import { CONTROLLER_NAMES, runsController } from "../../../src/server/config/controllers.ts";

function optionsOf(...args) {
  const command = new Command().exitOverride().configureOutput({ outputError() {} });
  for (const flag of serveFlags()) command.addOption(flag);
  return buildServerOptions(command.parse(args, { from: "user" }).opts());
}

const [GC, NAMESPACE] = ["garbage-collector-controller", "namespace-controller"];

test.each([
  [[], CONTROLLER_NAMES],
  [["--controllers="], []],
  [["--controllers=-namespace"], []],
  [
    ["--controllers=garbagecollector", `--controllers=${NAMESPACE}`],
    [GC, NAMESPACE],
  ],
  [["--controllers=namespace,-namespace-controller"], [NAMESPACE]],
  [["--controllers=*,-garbagecollector"], CONTROLLER_NAMES.filter((name) => name !== GC)],
])("%j chooses the controllers", (args, expected) => {
  expect(CONTROLLER_NAMES.filter((name) => runsController(optionsOf(...args), name))).toEqual(expected);
});

test.each([
  "--runtime-config=api/all=true,api/alpha=false,api/beta=false",
  "--runtime-config=api/v1,v1=true,apps/v1/deployments=true",
  "--runtime-config=batch/v2alpha1=false",
  "--disable-admission-plugins=PodTopologyLabels,AlwaysPullImages",
  "--feature-gates=WatchList=true,AllAlpha=false",
])("%s asks for what is so anyway", (flag) => {
  expect(optionsOf(flag)).toEqual(optionsOf());
});

test.each([
  ["--controllers=*,deployment", /no controller "deployment"/],
  ["--controllers=-*", /no controller "-\*"/],
  ["--runtime-config=api/all=false", /cannot turn off api\/all/],
  ["--runtime-config=batch/v1=false", /cannot turn off batch\/v1/],
  ["--runtime-config=apps/v1/deployments=false", /cannot turn off apps\/v1\/deployments/],
  ["--runtime-config=api/beta", /does not serve api\/beta/],
  ["--runtime-config=batch/v1,batch/v2alpha1=true", /does not serve batch\/v2alpha1/],
  ["--runtime-config=batch=false", /"batch" is not GROUP\/VERSION/],
  ["--runtime-config=batch/v1=maybe", /true or false/],
  ["--feature-gates=WatchList=false", /WatchList is always on/],
  ["--feature-gates=MutatingAdmissionPolicy=true", /MutatingAdmissionPolicy is always off/],
  ["--feature-gates=constructor=false", /has no "constructor"/],
  ["--enable-admission-plugins=AlwaysPullImages", /has no "AlwaysPullImages"/],
  ["--disable-admission-plugins=PodTopologyLabel", /has no "PodTopologyLabel"/],
  ["--v=loud", /whole number/],
])("%s is refused", (flag, message) => {
  expect(() => optionsOf(flag)).toThrow(message);
});
