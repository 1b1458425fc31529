// A combobox as the ARIA practices describe it: the focus stays in the field, and the arrows move a selection.
import "./search.css";
import type { RefObject, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type SearchResult, search } from "../../src/analysis/explorer/search.ts";
import type { ObjectName } from "../../src/authz/evidence.ts";
import { formatCount } from "../../src/base/phrases.ts";
import { searchIndexOf, useExplorer } from "../context.ts";
import { Name, Origin } from "../parts/index.ts";
import { objectHref } from "../routes.ts";

/** The list grows by so many whenever its end comes near. */
const RESULTS_AT_A_TIME = 50;
const NOTHING: SearchResult = { found: [], total: 0 };

export function SearchBox(): VNode {
  const explorer = useExplorer();
  const field = useRef<HTMLInputElement>(null);
  const [text, setText] = useState("");
  const [isOpen, setOpen] = useState(false);
  const [active, setActive] = useState(0);
  const [limit, setLimit] = useState(RESULTS_AT_A_TIME);
  const result = useMemo(() => (text ? search(searchIndexOf(explorer), text, Infinity) : NOTHING), [explorer, text]);
  const found = result.found.slice(0, limit);
  const isShown = isOpen && text.trim() !== "";
  useSlashKey(field);
  useLayoutEffect(
    () => void document.getElementById(`search-result-${active}`)?.scrollIntoView({ block: "nearest" }),
    [active, text],
  );

  const type = (typed: string): void => {
    setText(typed);
    setActive(0);
    setLimit(RESULTS_AT_A_TIME);
    setOpen(true);
  };
  const go = (object: ObjectName): void => {
    type("");
    location.hash = objectHref(object);
    document.querySelector("main")?.focus({ preventScroll: true });
  };
  const growNearEnd = ({ scrollTop, clientHeight, scrollHeight }: HTMLElement): void => {
    if (scrollTop + 2 * clientHeight > scrollHeight) setLimit(found.length + RESULTS_AT_A_TIME);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    if (event.isComposing) return;
    if (step !== 0) {
      event.preventDefault();
      if (isShown && found.length > 0) setActive((active + step + found.length) % found.length);
      setOpen(true);
    } else if (event.key === "Enter" && isShown && found[active]) go(found[active]);
    else if (event.key === "Escape") isShown ? setOpen(false) : type("");
  };

  return (
    <search class="search">
      <input
        ref={field}
        type="text"
        role="combobox"
        aria-label="Search"
        aria-autocomplete="list"
        aria-keyshortcuts="/"
        aria-controls="search-results"
        aria-expanded={isShown}
        aria-activedescendant={isShown && found[active] ? `search-result-${active}` : undefined}
        placeholder="Search subjects, nodes, roles, bindings, Secrets"
        autocomplete="off"
        spellcheck={false}
        value={text}
        onInput={(event) => type(event.currentTarget.value)}
        onFocus={() => setOpen(true)}
        onBlur={() => setOpen(false)}
        onKeyDown={onKeyDown}
      />
      <kbd>/</kbd>
      <div class="search-popup" hidden={!isShown}>
        <div
          id="search-results"
          role="listbox"
          aria-label="Matches"
          tabIndex={-1}
          onScroll={(event) => growNearEnd(event.currentTarget)}
          onMouseDown={(event) => event.preventDefault()}
        >
          {found.map((object, index) => (
            <Option key={object} object={object} index={index} isActive={index === active} onChoose={go} />
          ))}
        </div>
        <p role="status">{summaryOf(result)}</p>
      </div>
    </search>
  );
}

interface OptionProps {
  readonly object: ObjectName;
  readonly index: number;
  readonly isActive: boolean;
  readonly onChoose: (object: ObjectName) => void;
}

function Option({ object, index, isActive, onChoose }: OptionProps): VNode {
  const origin = useExplorer().model.find(object)?.origin;
  const onMouseDown = (event: MouseEvent): void => {
    if (event.button === 0) onChoose(object);
  };
  return (
    <div id={`search-result-${index}`} role="option" tabIndex={-1} aria-selected={isActive} onMouseDown={onMouseDown}>
      <Name of={object} />
      {origin?.from === "defaults" && <Origin origin={origin} />}
    </div>
  );
}

function summaryOf({ total }: SearchResult): string {
  if (total === 0) return "No match. For a subject that nothing names, type user/NAME or group/NAME.";
  return total === 1 ? "1 match" : `${formatCount(total)} matches`;
}

function useSlashKey(field: RefObject<HTMLInputElement | null>): void {
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      const isTyping = (event.target as Element).matches("input:not([type=checkbox], [type=radio]), textarea");
      if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      field.current?.focus();
      field.current?.select();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [field]);
}
