// Gives Services their IP families, cluster IPs and node ports. The stored Services are the only record of what is
// taken, so nothing can leak, and there is nothing to release or to repair.
// Upstream: k8s.io/kubernetes/pkg/registry/core/service/storage/alloc.go.
import { equalJson } from "../../../base/json.ts";
import { formatIp, type IpFamily, parseIp } from "../../../model/addresses.ts";
import { invalidValue } from "../../../model/causes.ts";
import { internalError, invalid } from "../../../model/status.ts";
import {
  isHeadless,
  needsClusterIp,
  needsHealthCheck,
  needsNodePorts,
  nodePortsOf,
  SERVICES,
  type Service,
  type ServicePort,
  type ServiceSpec,
  wantsNodePorts,
} from "../../../model/types/service.ts";
import type { Allocation, AllocationContext, Allocator } from "../../../registry/strategy.ts";
import type { Feed } from "../../../store/cluster.ts";
import type { Pool } from "./pool.ts";
import { hasAnyFamily } from "./prepare.ts";
import { buildIpPools, buildPortPool, type ServiceRanges } from "./ranges.ts";

interface Pools {
  /** By IP family, the primary one first. */
  readonly ips: ReadonlyMap<string, Pool>;
  readonly ports: Pool;
}

type Holding = readonly [Pool, bigint];

export function serviceAllocator(feed: Feed, ranges: ServiceRanges): Allocator<Service> {
  const pools = { ips: buildIpPools(ranges), ports: buildPortPool(ranges) };
  const byService = new Map<string, Holding[]>();
  feed.follow(SERVICES, ({ namespace, name, after }) => {
    const key = `${namespace}/${name}`;
    const holdings = holdingsOf(after?.spec ?? {}, pools);
    for (const [pool, value] of byService.get(key) ?? []) pool.count(value, -1);
    for (const [pool, value] of holdings) pool.count(value, 1);
    if (holdings.length > 0) byService.set(key, holdings);
    else byService.delete(key);
  });
  return (service, old, ctx) => new ServiceAllocation(pools, service, old, ctx);
}

/** What lies outside a range cannot be asked for, and so need not be remembered. */
function holdingsOf(spec: ServiceSpec, pools: Pools): Holding[] {
  const ips = (needsClusterIp(spec) && spec.clusterIPs?.slice(0, 2)) || [];
  const ports = needsNodePorts(spec) ? nodePortsOf(spec) : [];
  if (needsHealthCheck(spec) && spec.healthCheckNodePort) ports.push(spec.healthCheckNodePort);
  return [
    ...ips.flatMap((text): Holding[] => {
      const address = parseIp(text);
      const pool = address && pools.ips.get(address.family);
      return pool ? [[pool, address.bits]] : [];
    }),
    ...ports.map((port): Holding => [pools.ports, BigInt(port)]),
  ].filter(([pool, value]) => pool.contains(value));
}

/** Whether a Service lacks something that allocation gives, as those that an earlier release stored do. */
export function isIncomplete(spec: ServiceSpec): boolean {
  if (!needsClusterIp(spec)) return false;
  if (!spec.ipFamilies || !spec.ipFamilyPolicy || !spec.clusterIP) return true;
  if (needsHealthCheck(spec) && !spec.healthCheckNodePort) return true;
  return wantsNodePorts(spec) && (spec.ports ?? []).some(({ nodePort }) => !nodePort);
}

/** One write's share of the pools. Whatever the stored Service already has stays, even if it could not be had now. */
class ServiceAllocation implements Allocation<Service> {
  readonly object: Service;
  readonly #pools: Pools;
  readonly #old: ServiceSpec | undefined;
  readonly #ctx: AllocationContext;
  readonly #claims: Holding[] = [];
  /** The claims that the Service did not name. */
  readonly #picks: Holding[] = [];
  readonly #free = new Map<Pool, Iterator<bigint, undefined>>();
  readonly #usedPorts = new Set<number>();

  constructor(pools: Pools, service: Service, old: Service | undefined, ctx: AllocationContext) {
    const spec = { ...service.spec };
    this.object = service;
    this.#pools = pools;
    this.#old = old?.spec;
    this.#ctx = ctx;
    if (!needsClusterIp(spec)) return;
    this.#fillFamilies(spec);
    if (!isHeadless(spec)) this.#fillClusterIps(spec);
    if (needsNodePorts(spec)) this.#fillNodePorts(spec);
    if (!equalJson(spec, service.spec)) this.object = { ...service, spec };
    if (ctx.dryRun) this.#picks.length = 0;
    for (const [pool, value] of this.#picks) pool.picked.add(value);
  }

  get takesAny(): boolean {
    return this.#claims.length > 0;
  }

  isStillFree(): boolean {
    return !this.#claims.some(([pool, value]) => pool.isHeld(value));
  }

  end(): void {
    for (const [pool, value] of this.#picks) pool.picked.delete(value);
  }

  #fillFamilies(spec: ServiceSpec): void {
    const { ips } = this.#pools;
    const old = this.#old;
    const { ipFamilyPolicy: policy, ipFamilies: given = [...ips.keys()].slice(0, 1) } = spec;
    const wasBound = old !== undefined && needsClusterIp(old) && !hasAnyFamily(old);
    spec.ipFamilies = given;
    if (!hasAnyFamily(spec)) {
      if (policy === "RequireDualStack" && ips.size < 2 && !(wasBound && old.ipFamilyPolicy === policy))
        this.#refuse("spec.ipFamilyPolicy", policy, "this cluster is not configured for dual-stack services");
      for (const [index, family] of given.entries()) {
        if (ips.has(family) || (wasBound && hasFamily(old, family))) continue;
        this.#refuse(`spec.ipFamilies[${index}]`, family, "not configured on this cluster");
      }
    }
    if (policy === "SingleStack" || given.length > 1 || (ips.size < 2 && !hasAnyFamily(spec))) return;
    // A Service does not gain an address merely because the cluster has gained a family.
    if (policy === "PreferDualStack" && old?.ipFamilyPolicy === policy && equalJson(old.ipFamilies, given)) return;
    spec.ipFamilies = [...given, given[0] === "IPv4" ? "IPv6" : "IPv4"];
  }

  #fillClusterIps(spec: ServiceSpec): void {
    const ips = [...(spec.clusterIPs ?? [])];
    const held = (this.#old && needsClusterIp(this.#old) && this.#old.clusterIPs) || [];
    for (const [index, family] of (spec.ipFamilies ?? []).entries()) {
      const [pool, named] = [this.#pools.ips.get(family), ips[index]];
      if (!pool || index > ips.length || (named !== undefined && held.includes(named))) continue;
      if (named === undefined) {
        const bits = this.#pick(pool, "cluster IP");
        if (bits !== undefined) ips.push(formatIp({ family: family as IpFamily, bits }));
        continue;
      }
      this.#claimIp(pool, named, ips);
    }
    if (ips.length > 0) [spec.clusterIP, spec.clusterIPs] = [spec.clusterIP ?? ips[0], ips];
  }

  #fillNodePorts(spec: ServiceSpec): void {
    const old = this.#old;
    const held = new Set(old && needsNodePorts(old) ? nodePortsOf(old) : []);
    const ports = spec.ports?.map((port) => ({ ...port })) ?? [];
    // A new Service shares a node port among the protocols of one port, and among no others.
    const shared = new Map<ServicePort["port"], number | undefined>();
    for (const [index, { port, nodePort }] of ports.entries()) {
      if (!nodePort) continue;
      const isKnown = old ? held.has(nodePort) || this.#usedPorts.has(nodePort) : shared.get(port) === nodePort;
      if (!isKnown) this.#claimPort(`spec.ports[${index}].nodePort`, nodePort);
      this.#usedPorts.add(nodePort);
      if (!shared.has(port)) shared.set(port, nodePort);
    }
    const { healthCheckNodePort: health } = spec;
    const keepsHealthCheck = old && needsHealthCheck(old) && old.healthCheckNodePort === health;
    if (needsHealthCheck(spec) && health && !keepsHealthCheck) this.#claimPort("spec.healthCheckNodePort", health);
    for (const port of wantsNodePorts(spec) ? ports : []) {
      port.nodePort ||= (!old && shared.get(port.port)) || this.#pickPort();
      shared.set(port.port, shared.get(port.port) ?? port.nodePort);
    }
    if (needsHealthCheck(spec)) spec.healthCheckNodePort ||= this.#pickPort();
    spec.ports &&= ports;
  }

  #claimIp(pool: Pool, text: string, all: readonly string[]): void {
    const [field, failure, bits] = ["spec.clusterIPs", `failed to allocate IP ${text}`, parseIp(text)?.bits];
    if (bits === undefined || !pool.contains(bits))
      this.#refuse(field, all, `${failure}: it is not in the valid range. The range of valid IPs is ${pool.name}`);
    if (pool.isHeld(bits)) this.#refuseOrWarn(field, all, `${failure}: provided IP is already allocated`);
    this.#claims.push([pool, bits]);
  }

  #claimPort(field: string, port: number): void {
    const [pool, value] = [this.#pools.ports, BigInt(port)];
    if (this.#usedPorts.has(port) || pool.isHeld(value))
      this.#refuse(field, port, "provided port is already allocated");
    if (!pool.contains(value))
      this.#refuseOrWarn(
        field,
        port,
        `provided port is not in the valid range. The range of valid ports is ${pool.name}`,
      );
    this.#claims.push([pool, value]);
    this.#usedPorts.add(port);
  }

  #pickPort(): number | undefined {
    const port = this.#pick(this.#pools.ports, "node port", (value) => this.#usedPorts.has(Number(value)));
    return port === undefined ? undefined : Number(port);
  }

  /** A Service that was stored incomplete may stay so, or a full range would keep its finalizers from being removed. */
  #pick(pool: Pool, what: string, isNamed?: (value: bigint) => boolean): bigint | undefined {
    const free = this.#free.get(pool) ?? pool.free();
    this.#free.set(pool, free);
    for (let next = free.next(); !next.done; next = free.next()) {
      if (isNamed?.(next.value)) continue;
      for (const list of [this.#claims, this.#picks]) list.push([pool, next.value]);
      return next.value;
    }
    const problem = `failed to allocate a ${what}: the range ${pool.name} is full`;
    if (!this.#old || !isIncomplete(this.#old)) throw internalError(problem);
    this.#ctx.warn(problem);
    return undefined;
  }

  /** For what upstream does not check in a dry run. */
  #refuseOrWarn(field: string, value: unknown, why: string): void {
    if (this.#ctx.dryRun) this.#ctx.warn(`${field}: only a dry run accepts this: ${why}`);
    else this.#refuse(field, value, why);
  }

  #refuse(field: string, value: unknown, why: string): never {
    throw invalid("Service", this.object.metadata.name ?? "", [invalidValue(field, value, why)]);
  }
}

function hasFamily({ ipFamilies, clusterIPs }: ServiceSpec, family: string): boolean {
  return Boolean(ipFamilies?.includes(family) || clusterIPs?.some((text) => parseIp(text)?.family === family));
}
