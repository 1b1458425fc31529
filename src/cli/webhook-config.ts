import { Argument, type Command, InvalidArgumentError, Option } from "commander";
import { UsageError } from "../model/usage-error.ts";
import { parseText } from "./flag-values.ts";
import { revocationWebhook } from "./webhook-config-revocation.ts";

/** One of the endpoints that a kube-apiserver can ask. */
export interface Webhook {
  readonly path: string;
  /** Lines for the operator, printed as comments. */
  readonly instructions: readonly string[];
  /** The content of kube-apiserver's configuration file. */
  configuration(kubeconfigPath: string): unknown;
}

interface Flags {
  readonly print: keyof typeof FLAGS_OF_PART;
  readonly kubeconfigPath?: string;
  readonly credentials?: string;
  readonly server?: string;
  readonly user?: string;
}

const WEBHOOKS = { revocation: revocationWebhook };
const FLAGS_OF_PART = { config: ["kubeconfigPath"], kubeconfig: ["credentials", "server"], role: ["user"] };

const EXAMPLES = `
Examples:
  kubevouch webhook-config > authorization.yaml
  kubevouch webhook-config --print role | kubectl --kubeconfig .kubevouch/admin.kubeconfig apply -f -
  kubevouch webhook-config --print kubeconfig --credentials kube-apiserver.kubeconfig`;

export function registerWebhookConfig(program: Command): void {
  program
    .command("webhook-config")
    .description("print what a kube-apiserver needs in order to ask kubevouch")
    .addArgument(new Argument("[webhook]", "what it asks about").choices(Object.keys(WEBHOOKS)).default("revocation"))
    .addOption(new Option("--print <part>", "what to print").choices(Object.keys(FLAGS_OF_PART)).default("config"))
    .option(
      "--kubeconfig-path <path>",
      "config: where kube-apiserver finds the kubeconfig (default: /etc/kubernetes/kubevouch-WEBHOOK.kubeconfig)",
      parseAbsolutePath,
    )
    .option("--credentials <file>", "kubeconfig: a kubeconfig for kubevouch, as kube-apiserver's user", parseText)
    .option("--server <url>", "kubeconfig: where kube-apiserver reaches kubevouch (default: as in that file)", parseUrl)
    .option("--user <name>", "role: kube-apiserver's user at kubevouch (default: kube-apiserver)", parseText)
    .addHelpText("after", EXAMPLES)
    .action(print);
}

async function print(name: keyof typeof WEBHOOKS, flags: Flags): Promise<void> {
  refuseFlagsOfOtherParts(flags);
  const { configText, roleText, webhookKubeconfigText } = await import("./webhook-config-parts.ts");
  const webhook = WEBHOOKS[name];
  const parts = {
    config: () => configText(webhook, flags.kubeconfigPath ?? `/etc/kubernetes/kubevouch-${name}.kubeconfig`),
    kubeconfig: () => webhookKubeconfigText(webhook, flags.credentials, flags.server),
    role: () => roleText(webhook, `kubevouch:webhook:${name}`, flags.user ?? "kube-apiserver"),
  };
  process.stdout.write(parts[flags.print]());
}

function refuseFlagsOfOtherParts(flags: Flags): void {
  for (const [part, names] of Object.entries(FLAGS_OF_PART)) {
    const stray = part !== flags.print && names.find((name) => name in flags);
    if (stray) throw new UsageError(`--${stray.replace(/[A-Z]/, "-$&").toLowerCase()} needs --print ${part}`);
  }
}

function parseAbsolutePath(text: string): string {
  if (!text.startsWith("/")) throw new InvalidArgumentError("kube-apiserver takes only an absolute path.");
  return text;
}

function parseUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === "https:" && url.href === url.origin + url.pathname) return url.href;
  throw new UsageError("--server must be an https:// URL without a user name, password or query");
}
