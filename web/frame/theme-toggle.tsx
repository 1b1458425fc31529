// The switch between the light and the dark theme.
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

const KEY = "kubevouch-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

/** Choosing the system's own theme clears the override, so that the page follows the system again. */
export function ThemeToggle(): VNode {
  const [system, setSystem] = useState(systemTheme);
  const [chosen, setChosen] = useState(() => withStorage((storage) => storage.getItem(KEY)));
  const other = (chosen ?? system) === "dark" ? "light" : "dark";
  useLayoutEffect(() => {
    systemIsDark.onchange = () => setSystem(systemTheme());
    document.documentElement.dataset.theme = chosen ?? "";
    withStorage((storage) => (chosen ? storage.setItem(KEY, chosen) : storage.removeItem(KEY)));
  }, [chosen]);
  const label = `Switch to the ${other} theme`;
  return (
    <button
      type="button"
      class="button theme"
      aria-label={label}
      title={label}
      onClick={() => setChosen(other === system ? null : other)}
    >
      <svg viewBox="0 0 16 16" width="16" height="16" aria-hidden="true">
        <circle cx="8" cy="8" r="6.25" fill="none" stroke="currentColor" stroke-width="1.5" />
        <path d="M8 2a6 6 0 0 1 0 12z" fill="currentColor" />
      </svg>
    </button>
  );
}

function systemTheme(): string {
  return systemIsDark.matches ? "dark" : "light";
}

/** A sandboxed frame, as some CI systems show artifacts in, has no storage. */
function withStorage<T>(use: (storage: Storage) => T): T | null {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}
