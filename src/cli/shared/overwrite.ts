// Keeps a command from writing its output over one of its own inputs.
import { fstatSync, type Stats, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { UsageError } from "../../base/usage-error.ts";
import { MANIFEST_NAME } from "../../sources/manifests/files.ts";

/** A command's flags. Those that `INPUT_FLAG` matches name files or folders that it reads. */
interface Flags {
  readonly filename?: readonly string[];
  readonly exclude?: readonly string[];
  readonly kubeconfig?: string;
}

const INPUT_FLAG = /^(?:filename|values|kubeconfig|rules|auditLog|etcd\w+file|\w+(?:File|Config))$/;

/** `flag` is the one that names `out`. The user's kubeconfigs are spared even by a command that does not read them. */
export async function refuseToOverwrite(flag: string, out: string, flags: Flags): Promise<void> {
  if (out === "-" || !statOf(out)?.isFile()) return;
  const named = Object.entries(flags).flatMap(([name, value]) => (INPUT_FLAG.test(name) ? (value ?? []) : []));
  const kubeconfigs = [...(process.env.KUBECONFIG?.split(delimiter) ?? []), join(homedir(), ".kube", "config")];
  refuseIfAmong(flag, out, [...named, ...kubeconfigs]);
  const { filesOfKubeconfig } = await import("../../outbound/kubeconfig.ts");
  // Reading a pipe here would leave nothing for the command.
  const readable = [flags.kubeconfig ?? [], kubeconfigs]
    .flat()
    .filter((path) => path !== "-" && statOf(path)?.isFile());
  refuseIfAmong(flag, out, readable.flatMap(filesOfKubeconfig));
  for (const folder of flags.filename?.filter((path) => statOf(path)?.isDirectory()) ?? []) {
    const { createRenderer } = await import("../../sources/repository/tool-renderer.ts");
    const { files, isExcluded } = createRenderer(folder, { exclude: flags.exclude });
    const found = [...files.walk(files.named, { skip: isExcluded, onBadLink: () => {} })];
    const manifests = found.filter((path) => MANIFEST_NAME.test(path));
    refuseIfAmong(flag, out, manifests);
  }
}

/** Like `refuseToOverwrite`, and also spares what kustomize and Helm read, which is only known after `load`. */
export async function sparingInputs<T>(
  flag: string,
  out: string,
  flags: Flags,
  load: (renderedFiles: Set<string>) => Promise<T>,
): Promise<T> {
  await refuseToOverwrite(flag, out, flags);
  const renderedFiles = new Set<string>();
  const loaded = await load(renderedFiles);
  refuseIfAmong(flag, out, renderedFiles);
  return loaded;
}

/** Compares the files themselves, so that no link, other spelling or redirected standard input hides that they are one. */
function refuseIfAmong(flag: string, out: string, inputs: Iterable<string>): void {
  const target = out === "-" ? undefined : statOf(out);
  if (!target?.isFile()) return;
  for (const input of inputs) {
    const found = statOf(input);
    if (found?.dev === target.dev && found.ino === target.ino)
      throw new UsageError(`${flag} names ${out}, which is one of the inputs: write to another file`);
  }
}

/** Whoever reads or writes the path reports what is wrong with it. */
function statOf(path: string): Stats | undefined {
  try {
    return path === "-" ? fstatSync(0) : statSync(path);
  } catch {
    return undefined;
  }
}
