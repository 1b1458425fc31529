// Real manifests and audit logs are not part of the project. Tests on them run where their folder is found.
import { existsSync } from "node:fs";
import { resolve } from "node:path";

export const SAMPLES = resolve(process.env.KUBEVOUCH_SAMPLES ?? "../shared/samples");
export const hasSamples = existsSync(SAMPLES);
