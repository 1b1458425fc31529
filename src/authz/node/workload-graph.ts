// The part of the node graph that pods and PersistentVolumes make.
import { equalJson } from "../../base/json.ts";
import type { ResourceId } from "../../model/objects.ts";
import { podReferences } from "../../model/pod-references.ts";
import { isMirrorPod, PODS, type Pod } from "../../model/types/pod.ts";
import { PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES, type PersistentVolume } from "../../model/types/storage.ts";
import type { Change } from "../../store/cluster.ts";
import { TripleMap } from "../triple-map.ts";
import { type BoundVolume, parseBoundVolume } from "./bound-volumes.ts";
import { Edges, type NodeEdge, type Vertex } from "./edges.ts";

interface PodEdges {
  readonly node: string;
  readonly targets: readonly Vertex[];
}

/**
 * What nodes reach through their pods: pod → object, and pod → PVC → volume → Secret. The edges to volumes' Secrets
 * are made when a pod or a volume is written, so that no check has to search.
 */
export class WorkloadGraph {
  /** Each cause is the name of a pod in the target's namespace. */
  readonly #byPods = new Edges();
  /** Each cause is the name of a volume. */
  readonly #byVolumes = new Edges();
  readonly #volumes = new Map<string, BoundVolume>();
  /** By the PVC's namespace, the PVC's name and the volume's name. */
  readonly #volumesByPvc = new TripleMap<BoundVolume>();

  get size(): number {
    return this.#byPods.size + this.#byVolumes.size + this.#volumes.size + this.#volumesByPvc.size;
  }

  /** The objects from a pod of the node to the target, both included. */
  pathTo(node: string, target: Vertex): Vertex[] | undefined {
    if (target.resource === PERSISTENT_VOLUMES) {
      return target.namespace === "" ? this.#pathToVolume(node, target.name) : undefined;
    }
    const pod = this.#byPods.causeOf(node, target);
    if (pod !== undefined) return [{ resource: PODS, namespace: target.namespace, name: pod }, target];
    const volume = this.#byVolumes.causeOf(node, target);
    return volume === undefined ? undefined : this.#pathToVolume(node, volume)?.concat(target);
  }

  /** A Secret that a node reaches both through a pod and through a volume comes twice. */
  *allTo(resource: ResourceId): Iterable<NodeEdge> {
    yield* this.#byPods.allTo(resource);
    yield* this.#byVolumes.allTo(resource);
    if (resource !== PERSISTENT_VOLUMES) return;
    for (const { name, pvc: claim } of this.#volumes.values()) {
      for (const node of this.#byPods.nodesOf(claim)) yield { resource, namespace: "", name, node };
    }
  }

  updatePod({ namespace, name, before, after }: Change<Pod>): void {
    const [old, now] = [buildPodEdges(namespace, before), buildPodEdges(namespace, after)];
    if (equalJson(old, now)) return;
    if (old) this.#removePod(name, old);
    if (now) this.#addPod(name, now);
  }

  updateVolume({ name, after }: Change<PersistentVolume>): void {
    const [old, now] = [this.#volumes.get(name), parseBoundVolume(name, after)];
    if (equalJson(old, now)) return;
    if (old) this.#removeVolume(old);
    if (now) this.#addVolume(now);
  }

  #pathToVolume(node: string, name: string): Vertex[] | undefined {
    const pvc = this.#volumes.get(name)?.pvc;
    return pvc && this.pathTo(node, pvc)?.concat({ resource: PERSISTENT_VOLUMES, namespace: "", name });
  }

  #addPod(name: string, { node, targets }: PodEdges): void {
    for (const target of targets) {
      if (!this.#byPods.add(node, target, name)) continue;
      for (const volume of this.#volumesBoundTo(target)) this.#addSecretEdges(node, volume);
    }
  }

  #removePod(name: string, { node, targets }: PodEdges): void {
    for (const target of targets) {
      if (!this.#byPods.remove(node, target, name)) continue;
      for (const volume of this.#volumesBoundTo(target)) this.#removeSecretEdges(node, volume);
    }
  }

  #addVolume(volume: BoundVolume): void {
    this.#volumes.set(volume.name, volume);
    this.#volumesByPvc.set(volume.pvc.namespace, volume.pvc.name, volume.name, volume);
    for (const node of this.#byPods.nodesOf(volume.pvc)) this.#addSecretEdges(node, volume);
  }

  #removeVolume(volume: BoundVolume): void {
    this.#volumes.delete(volume.name);
    this.#volumesByPvc.delete(volume.pvc.namespace, volume.pvc.name, volume.name);
    for (const node of this.#byPods.nodesOf(volume.pvc)) this.#removeSecretEdges(node, volume);
  }

  #volumesBoundTo({ resource, namespace, name }: Vertex): Iterable<BoundVolume> {
    return resource === PERSISTENT_VOLUME_CLAIMS ? this.#volumesByPvc.values(namespace, name) : [];
  }

  #addSecretEdges(node: string, { name, secrets }: BoundVolume): void {
    for (const secret of secrets) this.#byVolumes.add(node, secret, name);
  }

  #removeSecretEdges(node: string, { name, secrets }: BoundVolume): void {
    for (const secret of secrets) this.#byVolumes.remove(node, secret, name);
  }
}

/** A node writes its own mirror pods, so what they name must give it nothing. */
function buildPodEdges(namespace: string, pod: Pod | undefined): PodEdges | undefined {
  if (!pod?.spec?.nodeName || namespace === "" || isMirrorPod(pod)) return undefined;
  const targets = Array.from(podReferences(pod), ({ resource, name }) => ({ resource, namespace, name }));
  return { node: pod.spec.nodeName, targets };
}
