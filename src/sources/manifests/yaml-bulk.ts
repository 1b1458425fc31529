/** Whether anything but the metadata of this kind is of use. */
export type NeedsKind = (kind: string) => boolean;
