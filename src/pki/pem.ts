// Splits text into PEM blocks.
// Upstream: k8s.io/client-go/util/cert/pem.go.

export interface PemBlock {
  readonly label: string;
  /** The block alone, with its BEGIN and END lines. */
  readonly text: string;
  readonly body: string;
}

const BEGIN = /^-----BEGIN ([A-Z0-9 ]{1,64})-----$/;

/** The blocks of a field of bytes, which JSON holds as base64. */
export function pemBlocksOfField(base64: string | null | undefined): PemBlock[] {
  return pemBlocks(Buffer.from(base64 ?? "", "base64").toString());
}

/** The complete blocks of a text, in order. Whatever stands between them is ignored. */
export function pemBlocks(text: string): PemBlock[] {
  const blocks: PemBlock[] = [];
  let open: { label: string; lines: string[] } | undefined;
  for (const line of text.split("\n").map((each) => each.trimEnd())) {
    const label = BEGIN.exec(line)?.[1];
    if (label !== undefined) open = { label, lines: [] };
    else if (open && line === `-----END ${open.label}-----`) {
      const body = open.lines.join("\n");
      blocks.push({ label: open.label, body, text: `-----BEGIN ${open.label}-----\n${body}\n${line}\n` });
      open = undefined;
    } else open?.lines.push(line);
  }
  return blocks;
}
