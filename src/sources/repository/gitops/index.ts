// Follows what Flux and Argo CD would apply.
import { blindSpotAt } from "../../inventory/blind-spots.ts";
import type { Rendered, Renderer } from "../renderer.ts";

const APPLIER =
  /^(?:(?:kustomize|helm)\.toolkit\.fluxcd\.io|argoproj\.io)\/.* (?:Kustomization|HelmRelease|Application)$/;

/** `followed` has the absolute folders and charts that a controller applies. */
export async function followGitOps(
  rendered: Rendered,
  _renderer: Renderer,
): Promise<Rendered & { followed: readonly string[] }> {
  const spots = rendered.manifests
    .filter(({ object }) => APPLIER.test(`${object.apiVersion} ${object.kind}`))
    .map((manifest) => {
      const message = `what the ${manifest.object.kind} ${manifest.object.metadata.name} applies was not rendered`;
      return blindSpotAt(manifest, { type: "unrendered", message, fix: "render it, and add the output with -f" });
    });
  return { manifests: rendered.manifests, blindSpots: [...rendered.blindSpots, ...spots], followed: [] };
}
