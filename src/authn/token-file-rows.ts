// Parses the CSV of --token-auth-file. No message quotes the file, since any part of it may be a token.
import { CsvError, parse } from "csv-parse/sync";
import { UsageError } from "../base/usage-error.ts";
import { readText } from "../pki/files.ts";

export interface Row {
  readonly line: number;
  readonly token: string;
  readonly username: string;
  readonly uid: string;
  readonly groups: readonly string[];
  readonly hasExtraColumns: boolean;
}

const SEMICOLONS = "the columns are separated by semicolons, and must be by commas";
const QUOTING = 'the quoting is wrong: close each quote, put none after a space, and write one inside a column as ""';
const CSV = { record_delimiter: "\n", relax_column_count: true, skip_empty_lines: true };

export function readRows(path: string): Row[] {
  const text = readText(path).replace(/\r(?=\n|$)/g, "");
  const refusal = (line: number, cause: string): Error => new UsageError(`token file ${path}, line ${line}: ${cause}`);
  const rows: Row[] = [];
  let linesRead = 0;
  const collect = (columns: string[], { lines }: { lines: number }): null => {
    const line = lines - (columns.join().split("\n").length - 1);
    linesRead = lines;
    const fault = validateColumns(columns);
    if (fault) throw refusal(line, fault);
    const [token = "", username = "", uid = "", groups] = columns;
    rows.push({ line, token, username, uid, groups: groups?.split(",") ?? [], hasExtraColumns: columns.length > 4 });
    return null;
  };
  try {
    parse(text, { ...CSV, on_record: collect });
    return rows;
  } catch (thrown) {
    if (!(thrown instanceof CsvError)) throw thrown;
    // An open quote is noticed far from where it stands, so the place is the start of the row.
    const lines = text.split("\n");
    const start = lines.findIndex((line, index) => index >= linesRead && line !== "");
    throw refusal(start + 1, /^[^,]*;/.test(lines[start] ?? "") ? SEMICOLONS : QUOTING);
  }
}

function validateColumns(columns: readonly string[]): string | undefined {
  const [first = ""] = columns;
  const semicolons = first.split(";").length - 1;
  // Commas among the groups can give such a row three columns.
  if (semicolons >= 3) return SEMICOLONS;
  if (columns.length >= 3) return undefined;
  if (first.startsWith("#")) return "a token file cannot have comments";
  return semicolons > 0 ? SEMICOLONS : `a row needs a token, a name and a uid, and this has ${columns.length} of the 3`;
}

const TOKEN_HEADING = /^(bearer|static|api|auth|access)?(tokens?|password|secret|key)$/;
const NAME_HEADING = /^(users?|(user)?names?|login)$/;
const UID_HEADING = /^(user)?u?u?ids?$/;

/** Taken as a credential, a heading would let in anyone who sends the word "token". */
export function isHeading({ token, username, uid }: Row): boolean {
  const word = (column: string): string => column.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const signs = [TOKEN_HEADING.test(word(token)), NAME_HEADING.test(word(username)), UID_HEADING.test(word(uid))];
  // A spreadsheet saves a title above the table as words followed by empty columns.
  const isTitle = token !== "" && username === "" && uid === "";
  return !/\d/.test(token) && (isTitle || signs.filter(Boolean).length >= 2);
}

/** Warnings for a row that Kubernetes reads in a way that its author is unlikely to have meant. */
export function likelyMistakes({ token, username, uid, groups, hasExtraColumns }: Row): string[] {
  const padded = [username, uid, ...groups].some((value) => value !== value.trim());
  return [
    token.startsWith("#") && 'a "#" starts no comment: this row is in force, with the "#" as part of its token',
    /\s/.test(token) && "the token holds white space, so a client cannot be relied on to send it",
    padded && "white space around a name, uid or group is kept as part of it",
    groups.includes("") && "a group's name is empty",
    hasExtraColumns && "columns after the fourth are dropped: put several groups within one pair of quotes",
  ].filter((mistake) => mistake !== false);
}
