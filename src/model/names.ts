// The formats of names. Each rule returns what is wrong with a text, or undefined if it is valid.
// Upstream: k8s.io/apimachinery/pkg/util/validation/validation.go.

export type NameRule = (text: string) => string | undefined;

const LABEL = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?";
const WORD = /^[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?$/;

function buildNameRule(pattern: RegExp, maxLength: number, shape: string): NameRule {
  return (text) => {
    if (text.length > maxLength) return `must have at most ${maxLength} characters`;
    return pattern.test(text) ? undefined : `must be ${shape}`;
  };
}

export const dnsLabel: NameRule = buildNameRule(
  new RegExp(`^${LABEL}$`),
  63,
  "lower-case letters, digits and '-', with a letter or digit at both ends",
);

export const dns1035Label: NameRule = (text) =>
  dnsLabel(text) ?? (/^[a-z]/.test(text) ? undefined : "must start with a letter");

export const dnsSubdomain: NameRule = buildNameRule(
  new RegExp(`^${LABEL}(?:\\.${LABEL})*$`),
  253,
  "lower-case letters, digits, '-' and '.', with a letter or digit at both ends and around each '.'",
);

export const pathSegment: NameRule = (text) => {
  if (text === "." || text === "..") return `must not be '${text}'`;
  return /[/%]/.test(text) ? "must not contain '/' or '%'" : undefined;
};

const word = buildNameRule(WORD, 63, "letters, digits, '-', '_' and '.', with a letter or digit at both ends");

export const labelValue: NameRule = (text) => (text === "" ? undefined : word(text));

/** `[subdomain/]name`, as in the keys of labels and annotations. */
export const qualifiedName: NameRule = (text) => {
  const slash = text.indexOf("/");
  const prefixProblem = slash < 0 ? undefined : dnsSubdomain(text.slice(0, slash));
  return prefixProblem ? `the part before '/' ${prefixProblem}` : word(text.slice(slash + 1));
};

/** `subdomain/path`, by which a controller is named. */
export function domainPrefixedPath(maxLength: number): NameRule {
  return (text) => {
    if (text.length > maxLength) return `must have at most ${maxLength} characters`;
    const [, domain] = /^([^/]+)\/[-\w/.~%!$&'()*+,;=:]+$/.exec(text) ?? [];
    return domain && !dnsSubdomain(domain) ? undefined : "must be a domain and a path, such as example.com/name";
  };
}

const dataKeyShape = buildNameRule(/^[-._a-zA-Z0-9]+$/, 253, "letters, digits, '-', '_' and '.'");

/** A key of a Secret or ConfigMap, which becomes a file name. */
export const dataKey: NameRule = (text) =>
  dataKeyShape(text) ?? (text === "." || text.startsWith("..") ? "must not be '.' or start with '..'" : undefined);

/** An IANA service name, by which a container's port is known. */
export const portName: NameRule = (text) => {
  if (text.length > 15) return "must have at most 15 characters";
  if (!/^[a-z0-9]+(?:-[a-z0-9]+)*$/.test(text)) return "must be lower-case letters and digits, with single '-' inside";
  return /[a-z]/.test(text) ? undefined : "must contain a letter";
};
