// The ResourceQuota admission plug-in.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/resourcequota.
import type { Awaitable } from "../../../base/async.ts";
import type { Clock } from "../../../base/clock.ts";
import { own } from "../../../base/json.ts";
import { nextSlice, sliceIsOver } from "../../../base/time-slices.ts";
import type { KubeObject, ResourceId } from "../../../model/objects.ts";
import {
  isPodLevelResource,
  larger,
  mergeInto,
  plus,
  type ResourceList,
  showQuantity,
  showResourceList,
  toQuantity,
  toResourceList,
  ZERO,
} from "../../../model/resource-list.ts";
import { conflict } from "../../../model/status.ts";
import { PODS, type Pod } from "../../../model/types/pod.ts";
import { RESOURCE_QUOTAS, type ResourceQuota } from "../../../model/types/resource-policy.ts";
import type { Store } from "../../../store/store.ts";
import { type AdmissionPlugin, type AdmissionRequest, NameTakenError, newForbidden } from "../../plugin.ts";
import { type Account, CHARGE_AUTHOR, type QuotaLedger } from "./ledger.ts";
import { growthIn, isInScope, isOnlyCounted, type Usage, usageOf } from "./usage.ts";

/** A write that waits to be charged. */
interface Charge {
  readonly request: AdmissionRequest;
  readonly before: Usage | undefined;
  readonly after: Usage;
  /** The quotas that have stored it. */
  readonly storedIn: Set<string>;
  attempts: number;
  resolve(): void;
  reject(thrown: unknown): void;
}

/** A quota as it was read, with the charges that are to be written over that version. */
interface Draft {
  readonly quota: ResourceQuota;
  readonly used: ResourceList;
  readonly added: ResourceList;
  readonly charges: Charge[];
}

/** Each write in a namespace may have to be stored in every one of them. */
const MAX_QUOTAS = 100;
/** An attempt fails only if another write to the quota has succeeded. */
const MAX_ATTEMPTS = 100;
/** A quota on one of these needs every container to state it. */
const REQUIRED_OF_CONTAINERS = /^(?:(requests|limits)\.)?(cpu|memory)$/;

/** Refuses a write that would take its namespace past a quota, and records the others in the quota's status. */
export class ResourceQuotaPlugin implements AdmissionPlugin {
  readonly #ledger: QuotaLedger;
  readonly #store: Store;
  readonly #clock: Clock;
  /** By namespace, while its charges are being written. Those that arrive meanwhile share the next write. */
  readonly #waiting = new Map<string, Charge[]>();

  constructor(ledger: QuotaLedger, store: Store, clock: Clock) {
    this.#ledger = ledger;
    this.#store = store;
    this.#clock = clock;
  }

  validate(request: AdmissionRequest): Awaitable<void> {
    const accounts = this.#ledger.accountsIn(request.namespace);
    if (!accounts || !mayUseMore(request)) return;
    if (request.resource === RESOURCE_QUOTAS && accounts.size >= MAX_QUOTAS)
      throw newForbidden(request, `a namespace can have at most ${MAX_QUOTAS} ResourceQuotas`);
    return this.#accountsFor(request).length > 0 ? this.#admit(request) : undefined;
  }

  #accountsFor({ namespace, resource }: AdmissionRequest): Account[] {
    return [...(this.#ledger.accountsIn(namespace)?.values() ?? [])].filter(({ names }) => names.has(resource));
  }

  async #admit(request: AdmissionRequest): Promise<void> {
    const { resource, namespace, operation } = request;
    if (!isOnlyCounted(resource)) await request.load?.();
    const after = usageOf(resource, () => request.object as KubeObject);
    const before = operation === "UPDATE" ? usageOf(resource, () => request.oldObject as KubeObject) : undefined;
    const grows = ({ quota, names }: Account): boolean =>
      growthIn(quota, names.get(resource) ?? [], { before, after }, this.#clock.now()).size > 0;
    // A resize that needs no room must still state what the quota limits.
    if (before && request.subresource === "" && !this.#accountsFor(request).some(grows)) return;
    await new Promise<void>((resolve, reject) => {
      const charge = { request, before, after, storedIn: new Set<string>(), attempts: 0, resolve, reject };
      if (!this.#waiting.get(namespace)?.push(charge)) void this.#drain(namespace, [charge]);
    });
  }

  async #drain(namespace: string, waiting: Charge[]): Promise<void> {
    this.#waiting.set(namespace, waiting);
    while (waiting.length > 0) {
      const batch = waiting.splice(0);
      try {
        waiting.unshift(...(await this.#chargeAll(namespace, batch)));
      } catch (thrown) {
        for (const charge of batch) charge.reject(thrown);
      }
    }
    this.#waiting.delete(namespace);
  }

  /** Returns the charges that have met another write to a quota, and must be judged again. */
  async #chargeAll(namespace: string, batch: readonly Charge[]): Promise<Charge[]> {
    const drafts = new Map<Account, Draft>();
    const accepted: Charge[] = [];
    for (const charge of batch) {
      if (sliceIsOver()) await nextSlice(`namespace/${namespace}`);
      try {
        await this.#ledger.count(namespace, charge.request.resource);
        this.#judge(charge, drafts);
        accepted.push(charge);
      } catch (thrown) {
        charge.reject(thrown);
      }
    }
    const again = new Set<Charge>();
    const write = async (draft: Draft): Promise<void> => {
      const isStored = await this.#storeDraft(draft);
      for (const charge of draft.charges)
        if (isStored) charge.storedIn.add(draft.quota.metadata.name ?? "");
        else again.add(charge);
    };
    await Promise.all([...drafts.values()].map(write));
    for (const charge of accepted) if (!again.has(charge)) charge.resolve();
    return [...again];
  }

  /** Adds the charge to the drafts of all its quotas, or throws and adds it to none. */
  #judge(charge: Charge, drafts: Map<Account, Draft>): void {
    const { request, before, after, storedIn } = charge;
    if (++charge.attempts > MAX_ATTEMPTS)
      throw conflict(request.resource, request.name, "too many other writes keep changing its quota; try again");
    const parts: [Account, Draft, ResourceList][] = [];
    for (const account of this.#accountsFor(request)) {
      const draft: Draft = drafts.get(account) ?? {
        quota: account.quota,
        used: new Map(),
        added: new Map(),
        charges: [],
      };
      const { quota } = account;
      if (storedIn.has(quota.metadata.name ?? "") || !isInScope(quota, after)) continue;
      const names = account.names.get(request.resource) ?? [];
      if (request.resource === PODS) requireStatedResources(request, quota, names);
      const asked = growthIn(quota, names, charge, this.#clock.now());
      const used = this.#usedOf(request, account);
      mergeInto(draft.used, used, larger);
      this.#requireRoom(request, quota, asked, mergeInto(used, draft.added, plus));
      if (asked.size > 0) parts.push([account, draft, asked]);
    }
    if (request.dryRun || parts.length === 0) return;
    // Clients often create what may already exist, and each such attempt would hold a share of the quota.
    if (!before && this.#store.has(request.resource, request.namespace, request.name)) throw new NameTakenError();
    for (const [account, draft, asked] of parts) {
      drafts.set(account, draft);
      mergeInto(draft.added, asked, plus);
      draft.charges.push(charge);
    }
  }

  #usedOf(request: AdmissionRequest, account: Account): ResourceList {
    const used = this.#ledger.isCounting
      ? this.#ledger.usedOf(account, request.resource)
      : recordedUsage(account, request.resource);
    if (used) return used;
    const names = account.names.get(request.resource)?.join(",");
    throw newForbidden(request, `status unknown for quota: ${account.quota.metadata.name}, resources: ${names}`);
  }

  #requireRoom(request: AdmissionRequest, quota: ResourceQuota, asked: ResourceList, used: ResourceList): void {
    const { hard } = (this.#ledger.isCounting ? quota.spec : quota.status) ?? {};
    const limits = new Map(Array.from(asked.keys(), (name) => [name, toQuantity(own(hard, name) ?? "0")]));
    const exceeded = [...limits]
      .filter(([name, limit]) => plus(used.get(name), asked.get(name)).billionths > limit.billionths)
      .map(([name]) => name)
      .sort();
    if (exceeded.length === 0) return;
    const show = (list: ResourceList): string =>
      exceeded.map((name) => `${name}=${showQuantity(list.get(name) ?? ZERO)}`).join(",");
    const amounts = `requested: ${show(asked)}, used: ${show(used)}, limited: ${show(limits)}`;
    throw newForbidden(request, `exceeded quota: ${quota.metadata.name}, ${amounts}`);
  }

  /** Resolves to false if the quota has changed since it was read. */
  async #storeDraft({ quota, used, added }: Draft): Promise<boolean> {
    const { namespace = "", name = "", resourceVersion } = quota.metadata;
    // The ledgers know a charge by the rise, so it is added to the recorded amount even where that is too high.
    const recorded = mergeInto(toResourceList(quota.status?.used), used, larger);
    const sums = new Map(Array.from(added, ([each, quantity]) => [each, plus(recorded.get(each), quantity)]));
    const next = { ...quota, status: { ...quota.status, used: { ...quota.status?.used, ...showResourceList(sums) } } };
    const key = { resource: RESOURCE_QUOTAS, namespace, name };
    return (await this.#store.commit(key, Number(resourceVersion), next, CHARGE_AUTHOR)) !== undefined;
  }
}

/** An update cannot change a count, and of the subresources only a resize changes what is asked for. */
function mayUseMore({ operation, resource, subresource }: AdmissionRequest): boolean {
  if (operation === "CREATE") return subresource === "";
  return operation === "UPDATE" && !isOnlyCounted(resource) && (subresource === "" || subresource === "resize");
}

/** Undefined unless the status has every name. */
function recordedUsage({ quota, names }: Account, resource: ResourceId): ResourceList | undefined {
  const used: ResourceList = new Map();
  for (const name of names.get(resource) ?? []) {
    const text = own(quota.status?.used, name);
    if (text === undefined) return undefined;
    used.set(name, toQuantity(text));
  }
  return used;
}

function requireStatedResources(request: AdmissionRequest, quota: ResourceQuota, names: readonly string[]): void {
  const { resources, containers, initContainers = [] } = (request.object as Pod).spec ?? {};
  if (Object.keys({ ...resources?.requests, ...resources?.limits }).some(isPodLevelResource)) return;
  const missing = names.toSorted().flatMap((name) => {
    const [, part = "requests", resource] = REQUIRED_OF_CONTAINERS.exec(name) ?? [];
    if (!resource) return [];
    const silent = [...(containers ?? []), ...initContainers].filter(
      (each) => each.resources?.[part as "requests" | "limits"]?.[resource] === undefined,
    );
    return silent.length > 0 ? `${name} for: ${silent.map((each) => each.name).sort()}` : [];
  });
  if (missing.length > 0)
    throw newForbidden(request, `failed quota: ${quota.metadata.name}: must specify ${missing.join("; ")}`);
}
