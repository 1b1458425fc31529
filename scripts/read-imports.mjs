// Lists what a source file imports, in every form that the language has.
import { parse } from "@babel/parser";

/** The node that names the imported module, if this node imports one. */
function sourceOf(node) {
  switch (node.type) {
    case "ImportDeclaration":
    case "ExportAllDeclaration":
    case "ExportNamedDeclaration":
    case "ImportExpression":
      return node.source;
    case "TSImportType":
      return node.argument;
    case "TSExternalModuleReference":
      return node.expression;
    case "CallExpression":
      return isLoader(node.callee) ? node.arguments[0] : undefined;
    default:
      return undefined;
  }
}

const isLoader = ({ name, callee, property }) =>
  name === "require" || callee?.name === "createRequire" || property?.name === "getBuiltinModule";

function* nodesOf(value) {
  if (typeof value !== "object" || value === null) return;
  if (typeof value.type === "string") yield value;
  for (const child of Object.values(value)) yield* nodesOf(child);
}

/** Gives { specifier, line } for each import. The specifier is undefined where it is computed. */
export function readImports(path, text) {
  const plugins = [["typescript", { dts: path.endsWith(".d.ts") }], ...(path.endsWith("x") ? ["jsx"] : [])];
  const { program } = parse(text, {
    sourceType: "module",
    createImportExpressions: true,
    attachComment: false,
    plugins,
  });
  return [...nodesOf(program)]
    .map(sourceOf)
    .filter(Boolean)
    .map(({ type, value, loc }) => ({ specifier: type === "StringLiteral" ? value : undefined, line: loc.start.line }));
}
