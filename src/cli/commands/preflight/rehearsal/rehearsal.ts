// Plays an installer's requests, in their order and as one identity, against a server in memory.

import { writtenBy } from "../../../../analysis/preflight/existing.ts";
import { changedImmutableField } from "../../../../analysis/preflight/immutable.ts";
import { type Destination, isNamespace, keyOf } from "../../../../analysis/preflight/objects.ts";
import { findItem, namespacesInUse, readsLiveCluster } from "../../../../analysis/preflight/sources.ts";
import {
  type InstallMethod,
  type Outcome,
  type Play,
  placeOf,
  type Reason,
  type Refusal,
  type Script,
  type Step,
} from "../../../../analysis/preflight/steps.ts";
import { type AccessModel, nameOf } from "../../../../analysis/shared/access-model.ts";
import { objectText } from "../../../../analysis/shared/rule-text.ts";
import { distinct } from "../../../../base/collections.ts";
import { equalJson, valueAt } from "../../../../base/json.ts";
import { type Attributes, type ResourceAttributes, resourceAttributesFor } from "../../../../model/attributes.ts";
import { DEFAULT_KUBE_VERSION } from "../../../../model/kube-version.ts";
import { apiVersionOf, type KubeObject, resourceId } from "../../../../model/objects.ts";
import { hasReason, StatusError } from "../../../../model/status.ts";
import { NAMESPACES, SERVICE_ACCOUNTS } from "../../../../model/types/core.ts";
import { PODS } from "../../../../model/types/pod.ts";
import { PERSISTENT_VOLUME_CLAIMS } from "../../../../model/types/storage.ts";
import { MASTERS, type UserInfo, withImpliedGroups } from "../../../../model/users.ts";
import type { ServedKind } from "../../../../registry/catalog.ts";
import { deleteObject } from "../../../../registry/verbs/delete.ts";
import { Checks } from "./checks.ts";
import { isLater, mayBeLifted, withoutLaterFields } from "./later-versions.ts";
import { podOf, prerequisitesOf } from "./pods.ts";
import { type ScratchServer, withScratchServer } from "./scratch-server.ts";
import { ignoringRefusal, seed, unjudgedBindingIn } from "./seed.ts";
import {
  type Author,
  apply,
  contextFor,
  forAnyCluster,
  patch,
  post,
  type Sending,
  withAnnotation,
  withLastApplied,
} from "./writes.ts";

const EDITED = "kubevouch.io/edited";
const may = async (): Promise<boolean> => true;
const ADMINISTRATOR: Author = { user: withImpliedGroups("administrator", [MASTERS]), may };

export function rehearsal(model: AccessModel, user: UserInfo, method: InstallMethod): Play {
  return (script, added) =>
    withScratchServer((server) => new Rehearsal(server, model, user, method, script).play(added));
}

class Rehearsal {
  readonly #server: ScratchServer;
  readonly #model: AccessModel;
  readonly #method: InstallMethod;
  readonly #script: Script;
  readonly #targets: readonly Destination[];
  /** The manifest that was last sent for each object that exists by now, even if the server could not judge it. */
  readonly #sent = new Map<string, KubeObject>();
  /** The objects of which the sources no longer tell whether they exist. */
  readonly #touched = new Set<string>();
  /** The names that the server gave, for objects with a generateName. */
  readonly #names = new Map<Destination, string>();
  readonly #refusals: Refusal[] = [];
  readonly #unproven: string[] = [];
  /** What was said of each stand-in, by its name. */
  readonly #assumed = new Map<string, string>();
  readonly #installer: UserInfo;
  #user = ADMINISTRATOR.user;
  #checks: Checks;

  constructor(server: ScratchServer, model: AccessModel, user: UserInfo, method: InstallMethod, script: Script) {
    this.#server = server;
    this.#model = model;
    this.#installer = user;
    this.#method = method;
    this.#script = script;
    this.#targets = writtenBy([...script.before, ...script.steps]);
    this.#checks = new Checks(server, this.#user, this.#targets);
  }

  async play(added: readonly KubeObject[]): Promise<Outcome> {
    // A new namespace starts empty, so those of the earlier version must be there before any role is put in them.
    for (const { target } of this.#script.before.filter((step) => step.type === "write"))
      await this.#ensureNamespace(isNamespace(target) ? target.name : target.namespace);
    const unjudged = await seed(this.#server, this.#model, this.#targets, added);
    for (const step of this.#script.before) if (step.type === "write" || step.type === "delete") await this.#take(step);
    // By the time of an upgrade the PVCs are bound, and only then may they grow.
    for (const pvc of [...this.#server.engine.registry.store.list(PERSISTENT_VOLUME_CLAIMS)])
      await this.#server.put(PERSISTENT_VOLUME_CLAIMS, {
        ...pvc,
        status: { phase: "Bound", capacity: valueAt(pvc, ["spec", "resources", "requests"]) },
      });
    this.#refusals.length = 0;
    this.#unproven.length = 0;
    this.#user = this.#installer;
    this.#checks = new Checks(this.#server, this.#user, this.#targets);
    for (const step of this.#script.steps) await this.#take(step);
    // What follows from an object's first refusal says nothing new.
    const ordered = this.#refusals.toSorted((a, b) => Number(b.stopsInstall) - Number(a.stopsInstall));
    const refusals = distinct(ordered, ({ object }) => JSON.stringify(object));
    const warnings = [...unjudged, ...this.#assumed.values()];
    return { gaps: this.#checks.gaps, refusals, unproven: this.#unproven, warnings };
  }

  async #take(step: Step): Promise<void> {
    if (step.type === "ask") return this.#checks.require(step.reason, step.attributes, step.target, step.caution);
    if (step.type === "refuse" && step.stopsInstall) return this.#refuse(step.target, step.message, true);
    if (step.type === "refuse")
      return void this.#unproven.push(`${step.target.file}:${step.target.line}: ${step.message}`);
    try {
      if (step.type === "write") await this.#write(step.target, step.isEdited);
      else if (step.type === "delete") await this.#delete(step);
      else if (step.type === "try")
        await this.#try(step.target, this.#kindOf(step.target) as ServedKind, step.target.object, this.#user);
      else await this.#run(step);
    } catch (thrown) {
      if (!(thrown instanceof StatusError)) throw thrown;
      if (isLater(this.#model.version) && mayBeLifted(thrown, step.target)) this.#doubt(step, thrown);
      else if (step.type === "run")
        this.#refuse(step.target, `its pods would be refused: ${thrown.message}`, step.waits);
      else this.#refuse(step.target, withAdvice(thrown.message, this.#method), true);
    }
    await this.#server.engine.controllers.idle();
  }

  /** Helm 3 posts a new object and Helm 4 applies it, so for Helm the checks of both count. */
  async #write(target: Destination, isEdited = false): Promise<void> {
    const [method, key, kind] = [this.#method, keyOf(target), this.#kindOf(target)];
    const last = this.#sent.get(key);
    const item = this.#touched.has(key) ? undefined : findItem(this.#model, target);
    // A namespace that the sources only have objects in is as little certain as one in a file.
    const isImplied = isNamespace(target) && !this.#touched.has(key) && namespacesInUse(this.#model).has(target.name);
    const origin = item?.origin.from ?? (isImplied ? "file" : undefined);
    const isStored = (): boolean =>
      kind !== undefined &&
      this.#server.engine.registry.store.has(kind.storage.resource, target.namespace, target.name);
    // A file among the sources may be one of those that are still to be installed, so it may or may not exist.
    const isNew = !target.name || origin === "file" || !(last || origin || isStored());
    const exists = Boolean(target.name && (last || isStored() || (origin && origin !== "file")));
    const manifest = withoutLaterFields(target, forAnyCluster(target.object), this.#model.version);
    // The sources keep only a part of an object, so the manifest is taken to differ from it.
    const edited = isEdited || origin ? withAnnotation(manifest, EDITED, String(isEdited)) : manifest;
    const object = method === "apply" ? withLastApplied(edited) : edited;
    if (method === "apply" && equalJson(object, last)) return;
    if (target.name) this.#sent.set(key, object);
    this.#touched.add(key);

    const nameOfCreate = method === "server-side" ? target.name : "";
    if (isNew) await this.#require("write", "create", target, nameOfCreate);
    if (target.name && (exists || method !== "apply")) await this.#require("write", "patch", target);
    if (!kind) return this.#refuseIfUnserved(target);
    if (this.#model.types.some(({ id, notServedBy }) => notServedBy && id === kind.type.id))
      return this.#refuse(target, `Kubernetes ${this.#model.version} has no ${target.kind} by default`, true);
    if (!kind.type.verbs.includes("patch"))
      return this.#refuse(target, "this kind is not stored, so it cannot be applied", true);
    const field = item && changedImmutableField(target, item.object);
    if (field)
      this.#refuse(target, withAdvice(`${field} is immutable, and differs from the one that exists`, method), true);
    if (kind.type.id === PODS) await this.#assumePrerequisites(target, object, true);
    if (exists && !last && !isStored())
      await ignoringRefusal(apply(this.#sending(kind, target, ADMINISTRATOR), manifest));
    const sending = this.#sending(kind, target, {
      user: this.#user,
      may: (action) =>
        this.#checks.may(isNew && isEscalate(action) ? { ...action, name: nameOfCreate } : action, target),
    });
    if (target.name && method !== "apply") await apply(sending, object);
    else if (isStored()) await patch(sending, object, last);
    else this.#names.set(target, (await post(sending, object)).metadata.name ?? "");
  }

  async #delete({ reason, target, waits }: Step & { type: "delete" }): Promise<void> {
    await this.#require(reason, "delete", target);
    this.#sent.delete(keyOf(target));
    this.#touched.add(keyOf(target));
    const kind = this.#kindOf(target);
    if (!kind) return;
    const { registry, ctx } = this.#sending(kind, target, { user: this.#user, may });
    await deleteObject(registry, ctx, {}).catch((thrown) => {
      if (!hasReason(thrown, "NotFound")) throw thrown;
    });
    if (!waits) return;
    // Whoever holds a finalizer is taken to do their work.
    if (isNamespace(target))
      for (const { id } of registry.catalog.types.filter(({ namespaced }) => namespaced))
        for (const { metadata } of [...registry.store.list(id, target.name)])
          await this.#server.remove(id, target.name, metadata.name ?? "");
    await this.#server.remove(kind.storage.resource, target.namespace, target.name);
  }

  async #run({ target, waits }: Step & { type: "run" }): Promise<void> {
    const { store, catalog } = this.#server.engine.registry;
    const stored = store.get(
      resourceId(target.group, target.resource),
      target.namespace,
      this.#names.get(target) ?? target.name,
    );
    const pod = stored && podOf(target, stored);
    if (!pod) return;
    await this.#assumePrerequisites(target, pod, waits);
    const controller = `system:serviceaccount:kube-system:${target.kind.toLowerCase().replace("deployment", "replicaset")}-controller`;
    await this.#try(target, catalog.preferred(PODS), pod, withImpliedGroups(controller, []), waits);
  }

  /** A dry run. `isNeeded` is set if the install fails with it. */
  async #try(
    target: Destination,
    kind: ServedKind,
    object: KubeObject,
    user: UserInfo,
    isNeeded = true,
  ): Promise<void> {
    const sending = this.#sending(kind, target, { user, may, ...(!isNeeded && { warn() {} }) });
    await post({ ...sending, ctx: { ...sending.ctx, dryRun: true } }, object).catch((thrown) => {
      // Whoever makes it would choose another name.
      if (!hasReason(thrown, "AlreadyExists")) throw thrown;
    });
  }

  /** What a pod names may exist unseen, unless the install itself makes it or a live cluster is known to lack it. */
  async #assumePrerequisites(
    { namespace, file, line }: Destination,
    pod: KubeObject,
    isNeeded: boolean,
  ): Promise<void> {
    for (const { resource, object } of prerequisitesOf(pod, namespace)) {
      const wanted = nameOf(object);
      const text = objectText(wanted);
      const isAbsent =
        this.#targets.some((each) => objectText(each) === text) ||
        (resource === SERVICE_ACCOUNTS && readsLiveCluster(this.#model, resource));
      if (!isAbsent && !this.#server.engine.registry.store.has(resource, wanted.namespace, wanted.name)) {
        await this.#server.put(resource, object);
        this.#assumed.set(text, `${file}:${line}: ${text} is taken to exist: the manifests do not have it`);
      }
      // No source tells of classes, so only an account can be proven.
      const assumption = this.#assumed.get(text);
      if (assumption && isNeeded && resource === SERVICE_ACCOUNTS) this.#unproven.push(assumption);
    }
  }

  async #ensureNamespace(name: string): Promise<void> {
    const { engine } = this.#server;
    if (!name || engine.registry.store.has(NAMESPACES, "", name)) return;
    await ignoringRefusal(engine.self.create(NAMESPACES, { apiVersion: "v1", kind: "Namespace", metadata: { name } }));
    await engine.controllers.idle();
  }

  /** A kind of which nothing is known, or that only another version of Kubernetes serves, is authorized but not judged. */
  #refuseIfUnserved(target: Destination): void {
    const { group, kind, object, guessed } = target;
    const isKnown = this.#model.types.some((type) => type.kind === kind && apiVersionOf(type) === object.apiVersion);
    if (guessed || isKnown) return;
    const other = this.#server.engine.registry.catalog.findKind(group, kind)?.type;
    const advice = other ? `; write ${apiVersionOf(other)}` : " at that point of the install";
    this.#refuse(target, `the server has no ${kind} in ${object.apiVersion}${advice}`, true);
  }

  #kindOf({ object: { apiVersion = "", kind = "" } }: Destination): ServedKind | undefined {
    return this.#server.engine.registry.catalog.findVersion(apiVersion, kind);
  }

  #sending(kind: ServedKind, target: Destination, author: Author): Sending {
    // A later version of Kubernetes has fields that this server does not know.
    const fieldValidation = isLater(this.#model.version) ? "Ignore" : "Strict";
    const warn = (text: string): void => {
      const binding = unjudgedBindingIn(text);
      if (binding && author !== ADMINISTRATOR)
        this.#unproven.push(
          `ValidatingAdmissionPolicyBinding ${binding}, whose parameters are not known, may refuse the install; give them with -f`,
        );
    };
    const ctx = contextFor(kind, target, { warn, ...author });
    return { registry: this.#server.engine.registry, ctx, fieldValidation };
  }

  #require(reason: Reason, verb: string, target: Destination, name = target.name): Promise<void> {
    const { group, resource, namespace } = target;
    return this.#checks.require(reason, resourceAttributesFor(verb, resource, { group, namespace, name }), target);
  }

  #doubt(step: Step & { target: Destination }, { message }: StatusError): void {
    const [{ file, line }, { kubeVersion }] = [step.target, this.#model.inventory];
    if (step.type === "run" && !step.waits) return;
    this.#unproven.push(
      `${file}:${line}: Kubernetes ${kubeVersion} may take what ${DEFAULT_KUBE_VERSION} refuses: ${message}`,
    );
  }

  #refuse(target: Destination, message: string, stopsInstall: boolean): void {
    this.#refusals.push({ object: placeOf(target), message, stopsInstall });
  }
}

/** The name in this check is the URL's, and a POST has none. */
function isEscalate(action: Attributes): action is ResourceAttributes {
  return action.verb === "escalate";
}

function withAdvice(message: string, method: InstallMethod): string {
  if (message.includes("immutable")) return `${message}; delete the object first, or give the new one another name`;
  if (method === "apply" && message.includes("metadata.annotations: Too long"))
    return `${message}; apply it with --server-side`;
  return message;
}
