// The data that `kubevouch explore` embeds in its page.
import type { Inventory } from "../../sources/inventory/inventory.ts";
import type { Overview } from "../overview/overview.ts";

/** The id of the element in which the page finds its data. */
export const DATA_ELEMENT = "kubevouch-data";

/** All that the explorer's page is given. Whoever gets the page can read it. */
export interface PageData {
  readonly inventory: Inventory;
  readonly apiAudiences: readonly string[];
  /** Computed from `inventory`, so that it reveals nothing more. */
  readonly overview: Overview;
  /** As the user typed them, so that the page reveals no other path of the machine. */
  readonly sources: readonly string[];
  /** The resources of a live cluster that were not read. */
  readonly unread: readonly string[];
  /** When the sources were read, in RFC 3339. */
  readonly readAt: string;
}
