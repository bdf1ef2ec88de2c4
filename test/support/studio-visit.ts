import type { Browser } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import type { StudioOptions } from "../../src/studio/start.ts";
import { launchChromium } from "./chromium.ts";
import { openStudio, type TestStudio } from "./studio.ts";
import { StudioPage } from "./studio-page.ts";

type Visit = (
  files?: Record<string, unknown>,
  options?: Partial<StudioOptions>,
) => Promise<{ studio: TestStudio; ui: StudioPage }>;

/** Call it inside a `describe`. After each test, the page must have logged no error and asked no other origin. */
export function useStudioInChromium(): Visit {
  let browser: Browser;
  const visits: Awaited<ReturnType<Visit>>[] = [];
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());
  afterEach(async () => {
    for (const { studio, ui } of visits.splice(0)) {
      await ui.close();
      await studio.close();
      expect(ui.faults).toEqual([]);
    }
  });
  return async (files, options) => {
    const studio = await openStudio(files, options);
    const visit = { studio, ui: await StudioPage.open(browser, studio.url) };
    visits.push(visit);
    return visit;
  };
}
