// `kubevouch webhook-config`: prints the files with which a kube-apiserver delegates to kubevouch.
import { Argument, type Command, InvalidArgumentError, Option } from "commander";
import { UsageError } from "../../../base/usage-error.ts";
import { toFlagName } from "../../../server/config/options.ts";
import { parseText } from "../../shared/flag-values.ts";
import { printText } from "../../shared/terminal.ts";
import type { IssuerFlags } from "./issuer.ts";
import { WEBHOOKS } from "./webhooks.ts";

interface WebhookConfigFlags extends IssuerFlags {
  readonly print: keyof typeof FLAGS_OF_PART;
  readonly kubeconfigPath?: string;
  readonly credentials?: string;
  readonly user?: string;
}

const CHOICES = [...Object.keys(WEBHOOKS), "issuer"];
const FLAGS_OF_PART = { config: ["kubeconfigPath"], kubeconfig: ["credentials", "server"], role: ["user"] };

const EXAMPLES = `
Examples:
  kubevouch webhook-config > authorization.yaml
  kubevouch webhook-config --print role | kubectl --kubeconfig .kubevouch/admin.kubeconfig apply -f -
  kubevouch webhook-config --print kubeconfig --credentials kube-apiserver.kubeconfig
  kubevouch webhook-config token
  kubevouch webhook-config issuer --issuer https://vouch.example:6443 --audience prod --ca-file .kubevouch/ca.crt`;

export function registerWebhookConfig(program: Command): void {
  program
    .command("webhook-config")
    .description("print what a kube-apiserver needs in order to ask kubevouch")
    .addArgument(new Argument("[webhook]", "what it asks about").choices(CHOICES).default("revocation"))
    .addOption(new Option("--print <part>", "what to print").choices(Object.keys(FLAGS_OF_PART)).default("config"))
    .option(
      "--kubeconfig-path <path>",
      "config: where kube-apiserver finds the kubeconfig (default: /etc/kubernetes/kubevouch-WEBHOOK.kubeconfig)",
      parseAbsolutePath,
    )
    .option("--credentials <file>", "kubeconfig: a kubeconfig for kubevouch, as kube-apiserver's user", parseText)
    .option(
      "--server <url>",
      "kubeconfig, issuer: where kube-apiserver reaches kubevouch (default: as in that file, or the issuer)",
      parseServer,
    )
    .option("--user <name>", "role: kube-apiserver's user at kubevouch (default: kube-apiserver)", parseText)
    .option("--issuer <url>", "issuer: kubevouch's first --service-account-issuer", parseIssuer)
    .option("--audience <name>", "issuer: the audience of tokens for this cluster", parseText)
    .option("--ca-file <file>", "issuer: the CA of kubevouch's certificate (default: the system's CAs)", parseText)
    .addHelpText("after", EXAMPLES)
    .action(print);
}

async function print(name: keyof typeof WEBHOOKS | "issuer", flags: WebhookConfigFlags): Promise<void> {
  printText(await (name === "issuer" ? issuerText(flags) : webhookText(name, flags)));
}

async function issuerText(flags: WebhookConfigFlags): Promise<string> {
  if (flags.print !== "config") throw new UsageError(`an issuer needs no ${flags.print}: its discovery is public`);
  rejectFlags(flags, ["kubeconfigPath", "credentials", "user"], "is for a webhook, not for an issuer");
  const { issuerConfigText } = await import("./issuer.ts");
  return issuerConfigText(flags);
}

async function webhookText(name: keyof typeof WEBHOOKS, flags: WebhookConfigFlags): Promise<string> {
  rejectFlags(flags, ["issuer", "audience", "caFile"], 'is for "webhook-config issuer"');
  for (const [part, names] of Object.entries(FLAGS_OF_PART))
    if (part !== flags.print) rejectFlags(flags, names, `needs --print ${part}`);
  const { configText, roleText, webhookKubeconfigText } = await import("./parts.ts");
  const webhook = WEBHOOKS[name];
  const parts = {
    config: () => configText(webhook, flags.kubeconfigPath ?? `/etc/kubernetes/kubevouch-${name}.kubeconfig`),
    kubeconfig: () => webhookKubeconfigText(webhook, flags.credentials, flags.server),
    role: () => roleText(webhook, `kubevouch:webhook:${name}`, flags.user ?? "kube-apiserver"),
  };
  return parts[flags.print]();
}

function rejectFlags(flags: WebhookConfigFlags, names: readonly string[], why: string): void {
  const stray = names.find((name) => name in flags);
  if (stray) throw new UsageError(`${toFlagName(stray)} ${why}`);
}

function parseAbsolutePath(text: string): string {
  if (!text.startsWith("/")) throw new InvalidArgumentError("kube-apiserver takes only an absolute path.");
  return text;
}

function parseServer(text: string): string {
  return new URL(validateHttpsUrl("--server", text)).href;
}

/** Keeps the text as it was typed, since an issuer is compared exactly. */
function parseIssuer(text: string): string {
  return validateHttpsUrl("--issuer", text);
}

function validateHttpsUrl(flag: string, text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === "https:" && url.href === url.origin + url.pathname) return text;
  throw new UsageError(`${flag} must be an https:// URL without a user name, password or query`);
}
