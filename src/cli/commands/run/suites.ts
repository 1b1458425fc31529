// An envtest suite ignores KUBECONFIG and starts servers of its own. `kubevouch run` has those be kubevouch's, and adds
// what they saw to its report.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { AccessModel } from "../../../analysis/shared/access-model.ts";
import { distinct } from "../../../base/collections.ts";
import type { Attributes } from "../../../model/attributes.ts";
import type { InventoryItem } from "../../../sources/inventory/inventory.ts";
import { attributesKey, type Usage } from "../../../testing/activity.ts";
import { sumRefusals } from "../../../testing/refusals.ts";
import type { RefusedRequest } from "../../../testing/types.ts";
import { writeAssets } from "../envtest/assets.ts";
import { RUN_VARIABLE, type RunSettings, readRecords, type SuiteRecord, writeSettings } from "../envtest/run-folder.ts";

/** What a run saw, on one server or on several. */
export interface Observed {
  /** The grants that the identity had, without those that it wrote itself. */
  readonly model: AccessModel;
  readonly usage: Usage;
  readonly refusals: readonly RefusedRequest[];
  readonly reviewed: readonly Attributes[];
}

export interface ObservedWithSuites extends Observed {
  readonly hadSuite: boolean;
  readonly warnings: readonly string[];
}

/**
 * Returns the variables that lead envtest to the stand-ins. TEST_ASSET_* go before KUBEBUILDER_ASSETS, which a Makefile
 * sets anew. Their paths differ in each run, so `go test` does not take a suite's result from its cache.
 */
export function prepareSuites(folder: string, settings: RunSettings): Record<string, string> {
  mkdirSync(folder);
  if (process.platform === "win32") return {};
  writeSettings(folder, settings);
  const assets = writeAssets(folder);
  return {
    KUBEBUILDER_ASSETS: assets,
    TEST_ASSET_ETCD: join(assets, "etcd"),
    TEST_ASSET_KUBE_APISERVER: join(assets, "kube-apiserver"),
    KUBEVOUCH_AS: settings.username,
    [RUN_VARIABLE]: folder,
  };
}

export function withSuites(own: Observed, folder: string): ObservedWithSuites {
  const records = readRecords(folder);
  const all = <Field extends keyof SuiteRecord>(field: Field): NonNullable<SuiteRecord[Field]>[] =>
    records.map((record) => record[field]).filter((value) => value !== undefined) as NonNullable<SuiteRecord[Field]>[];
  const hadSuite = all("started").length > 0;
  const isSplit = hadSuite && own.usage.actions.length + own.refusals.length > 0;
  const split = "KUBECONFIG was used too. Its server is not the suite's, and has none of the suite's objects";
  return {
    model: withGrants(own.model, all("grant")),
    usage: {
      actions: distinct([...own.usage.actions, ...all("action")], attributesKey),
      rbacWrites: distinct([...own.usage.rbacWrites, ...all("rbacWrite")], (write) => JSON.stringify(write)),
    },
    refusals: sumRefusals([...own.refusals, ...all("refusal")]),
    reviewed: distinct([...own.reviewed, ...all("reviewed")], attributesKey),
    hadSuite,
    warnings: [...new Set(all("warning")), ...(isSplit ? [split] : [])],
  };
}

function withGrants(model: AccessModel, grants: readonly InventoryItem[]): AccessModel {
  if (grants.length === 0) return model;
  const items = distinct([...model.inventory.items, ...grants], ({ resource, object: { metadata } }) =>
    JSON.stringify([resource, metadata.namespace ?? "", metadata.name]),
  );
  return new AccessModel({ ...model.inventory, items }, { countStoredRules: false });
}
