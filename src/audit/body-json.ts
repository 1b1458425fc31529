// A heavy body goes into its audit event as the text that it already is. To parse, copy and serialize it for the log
// would take the main thread longer than all the rest of its request.
import { membersOf, withoutMembers } from "../store/json-members.ts";

/** The text for an event, from what `JSON.stringify` wrote. Undefined if it must be parsed, as a list must to lose fields. */
export function recordedJson(json: string, omitManagedFields: boolean): string | undefined {
  if (json.includes("\n")) return undefined;
  if (!omitManagedFields || !json.startsWith("{")) return json;
  const members = [...membersOf(json)];
  if (members.some(({ name }) => name === "items" || name === "rows")) return undefined;
  const metadata = members.find(({ name, value }) => name === "metadata" && json[value] === "{");
  if (!metadata) return json;
  const kept = withoutMembers(json.slice(metadata.value, metadata.end), ["managedFields"]);
  return json.slice(0, metadata.value) + kept + json.slice(metadata.end);
}

/** Adds a member to the JSON of an event. */
export function withMember(event: string, name: string, json: string | undefined): string {
  return json === undefined ? event : `${event.slice(0, -1)},"${name}":${json}}`;
}
