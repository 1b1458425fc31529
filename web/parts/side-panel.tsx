// The evidence for a chosen cell or box: beside it in a wide window, and a sheet at the bottom of a narrow one.
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface SidePanelProps {
  readonly label: string;
  readonly class: string;
  /** The element that was chosen. For Tab the panel comes right after it, and on closing it gets the focus. */
  readonly opener: () => HTMLElement | null | undefined;
  readonly onClose: () => void;
  readonly children: ComponentChildren;
}

export function SidePanel({ label, class: style, opener, onClose, children }: SidePanelProps): VNode {
  const button = useRef<HTMLButtonElement>(null);
  const close = (): void => {
    opener()?.focus();
    onClose();
  };
  // The listener is the window's, since after a link or a click on plain text the focus is on nothing in the view.
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      const { key, shiftKey, target } = event;
      if (key === "Escape" && !(target as Element).matches("input:not([type=checkbox])")) close();
      const [from, to] = shiftKey ? [button.current, opener()] : [opener(), button.current];
      if (key !== "Tab" || target !== from || !to) return;
      event.preventDefault();
      to.focus();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
  return (
    <aside class={`side-panel ${style}`} aria-label={label} aria-live="polite">
      <button ref={button} type="button" class="button" onClick={close}>
        Close
      </button>
      {children}
    </aside>
  );
}
