// Where the window and the focus are after a link, and after Back.
import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Route } from "../routes.ts";
import { pageOf } from "./view.tsx";

/** A new page starts at its top. On an entry of the history that was shown before, the browser restores the place. */
export function useArrival(route: Route, main: RefObject<HTMLElement | null>): void {
  const shown = useRef(route);
  useLayoutEffect(() => {
    const isReturn = history.state?.wasShown === true;
    if (!isReturn) history.replaceState({ wasShown: true }, "");
    if (shown.current === route) return;
    const isNewPage = pageOf(shown.current) !== pageOf(route);
    shown.current = route;
    // A change of tab leaves the focus where it is, unless the link that had it is gone.
    if (!isNewPage && document.activeElement !== document.body) return;
    if (!isReturn) scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  });
}
