// SVG does not wrap text, so it is measured and broken here.
import { visible } from "../parts/links.tsx";

export interface Lines {
  readonly lines: readonly string[];
  readonly width: number;
}

/** More than any box can show. */
const MAX_TEXT_LENGTH = 300;
let ruler: CanvasRenderingContext2D | null | undefined;

/** `font` is a weight and a size. What does not fit is left out of the last line's middle. */
export function linesOf(text: string, font: string, mostWidth: number, mostLines: number): Lines {
  ruler ??= document.createElement("canvas").getContext("2d");
  if (ruler) ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  const lines: string[] = [];
  for (const word of visible(text.slice(0, MAX_TEXT_LENGTH)).match(/[^ :/.@-]+[ :/.@-]*|[ :/.@-]+/g) ?? []) {
    const joined = `${lines.at(-1)}${word}`;
    if (lines.length === mostLines || (lines.length > 0 && widthOf(joined.trimEnd()) <= mostWidth))
      lines.splice(-1, 1, joined);
    else lines.push(word);
  }
  const fitted = lines.map((line) => shortened(line.trimEnd(), mostWidth));
  return { lines: fitted, width: Math.max(0, ...fitted.map(widthOf)) };
}

function shortened(line: string, mostWidth: number): string {
  const characters = [...line];
  let short = line;
  for (let kept = Math.min(characters.length >> 1, 24); kept > 0 && widthOf(short) > mostWidth; kept--)
    short = `${characters.slice(0, kept).join("")}…${characters.slice(-kept).join("")}`;
  return short;
}

function widthOf(text: string): number {
  return Math.ceil(ruler?.measureText(text).width ?? 0);
}
