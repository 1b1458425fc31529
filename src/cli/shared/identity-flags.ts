// Parses the values of --node, --user and --service-account.
import { InvalidArgumentError } from "commander";
import { dnsLabel, dnsSubdomain, type NameRule } from "../../model/names.ts";
import { parseText } from "./flag-values.ts";
import { printable } from "./terminal.ts";

export function parseNodeName(text: string): string {
  return validateName(text, dnsSubdomain, "A node's name");
}

function validateName(text: string, rule: NameRule, what: string): string {
  const problem = rule(text);
  if (problem) throw new InvalidArgumentError(`${what} ${problem}.`);
  return text;
}

export function parseSubject(text: string): string {
  if (printable(text) !== text || text.trim() !== text)
    throw new InvalidArgumentError("Give a name without control characters, and without spaces at its ends.");
  return parseText(text);
}

export function parseServiceAccount(text: string): { namespace: string; name: string } {
  const [namespace = "", name, ...rest] = text.split("/");
  if (name === undefined || rest.length > 0) throw new InvalidArgumentError("Give NAMESPACE/NAME, as in default/web.");
  return {
    namespace: validateName(namespace, dnsLabel, "The namespace"),
    name: validateName(name, dnsSubdomain, "The name"),
  };
}
