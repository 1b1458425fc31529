// What is kept of a container in order to recognize Flux's and Argo CD's controllers, and to read their lockdown.
// Any other argument, image or variable's value may be secret, and is dropped.

const PROGRAMS = [
  "kustomize-controller",
  "helm-controller",
  "argocd-application-controller",
  "argocd-applicationset-controller",
];

/** The flags that take a value, which may be the next argument. */
const VALUE_FLAGS = ["--default-service-account", "--application-namespaces", "--applicationset-namespaces"];
const BOOLEAN_FLAGS = ["--no-cross-namespace-refs", "--watch-all-namespaces", "--insecure-kubeconfig-exec"];
const MENTIONS_ONE = new RegExp([...PROGRAMS, ...VALUE_FLAGS, ...BOOLEAN_FLAGS].join("|"));

export const SETTING_VARIABLES: ReadonlySet<unknown> = new Set([
  "ARGOCD_APPLICATION_NAMESPACES",
  "ARGOCD_APPLICATIONSET_CONTROLLER_NAMESPACES",
]);

/** The controller that an image or a path stands for, if any. */
export function programOf(text: string): string | undefined {
  const name = text.slice(text.lastIndexOf("/") + 1).split(/[:@]/)[0];
  return PROGRAMS.find((program) => program === name);
}

export function keepControllerImage(image: unknown): unknown {
  return typeof image === "string" && image.includes("-controller") && programOf(image) ? image : undefined;
}

/** Of a `command` or `args`, a controller's name and the flags above, each with its value as `--flag=value`. */
export function keepControllerArguments(given: unknown): string[] | undefined {
  if (!Array.isArray(given) || !given.some((word) => MENTIONS_ONE.test(word))) return undefined;
  const words = given.map(String).flatMap(splitScript);
  const kept = words.flatMap((word, index) => {
    const [flag = ""] = word.split("=", 1);
    if (VALUE_FLAGS.includes(word) && index + 1 < words.length) return `${word}=${words[index + 1]}`;
    if (VALUE_FLAGS.includes(flag) || BOOLEAN_FLAGS.includes(flag)) return word;
    return word.includes("=") || words[index - 1]?.match(/^--\w[^=]*$/) ? [] : (programOf(word) ?? []);
  });
  return kept.length > 0 ? kept : undefined;
}

/** A shell may start the controller, and then one argument holds the whole command line. */
function splitScript(argument: string): string[] {
  if (argument.startsWith("-") || !MENTIONS_ONE.test(argument)) return [argument];
  return (argument.match(/(?:[^\s"';]|"[^"]*"|'[^']*')+/g) ?? []).map((word) => word.replace(/["']/g, ""));
}
