import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/command-process.ts";
import { PAGES, textOf } from "./pages.ts";

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (page) =>
  [...withoutCode(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
const withoutCode = (page) => textOf(page).replace(/^```.*?^```/gms, "");
const linksOf = (page) => [...withoutCode(page).matchAll(/\]\((?!https?:)([^)]+)/g)].map(([, link]) => link);

test.each([...PAGES, "examples/expenses/README.md"])("the links of %s lead somewhere", (page) => {
  const broken = linksOf(page).filter((link) => {
    const [path, anchor] = link.split("#");
    const target = path ? join(page, "..", path) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test("no page links to a file that the installed package lacks", () => {
  const packed = [...JSON.parse(textOf("package.json")).files, "README.md", "LICENSE", "package.json"];
  const isPacked = (path) => packed.some((entry) => `${path}/`.startsWith(`${entry}/`));
  const dead = PAGES.flatMap((page) =>
    linksOf(page)
      .filter((link) => !link.startsWith("#") && !isPacked(join(page, "..", link.split("#")[0])))
      .map((link) => `${page}: ${link}`),
  );
  expect(dead).toEqual([]);
});

test("the README links to every page", () => {
  expect(PAGES.slice(1).filter((page) => !textOf("README.md").includes(`](${page})`))).toEqual([]);
});
