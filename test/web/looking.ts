// What the browser tests ask of a page.
import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";

export const soon = <T>(read: () => Promise<T>) => expect.poll(read, { timeout: 10_000 });
export const textOf = (locator: Locator) => soon(() => locator.textContent());
export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const visit = (page: Page, hash: string) => page.evaluate((hash) => location.assign(hash), hash);
export const focused = (page: Page) => page.evaluate(() => document.activeElement.tagName);
export const hasFocus = (locator: Locator) => locator.evaluate((element) => element === document.activeElement);

/** Whether its middle is in the window, with nothing over it. */
export const isInView = (locator: Locator) =>
  locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });

/** How far the page is wider than the window, and the words that are broken over two lines. */
export const layoutFaults = (page: Page) =>
  page.evaluate(() => {
    const { scrollWidth, clientWidth } = document.documentElement;
    const faults = scrollWidth > clientWidth ? [`${scrollWidth - clientWidth} px too wide`] : [];
    const texts = document.createTreeWalker(document.getElementById("root"), NodeFilter.SHOW_TEXT);
    const range = document.createRange();
    for (let text = texts.nextNode(); text; text = texts.nextNode()) {
      for (const { 0: word, index } of text.textContent.matchAll(/[a-z]{2,}/gi)) {
        range.setStart(text, index);
        range.setEnd(text, index + word.length);
        const lines = new Set([...range.getClientRects()].filter(({ width }) => width).map(({ y }) => y));
        if (lines.size > 1 && !text.parentElement.closest("svg")) faults.push(word);
      }
    }
    return faults;
  });
