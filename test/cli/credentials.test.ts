import { afterEach, beforeEach, expect, test } from "vitest";
// Not through the command: that would have to call a host other than this machine.
import { headersFor } from "../../src/cli/credentials.ts";

const before = process.env.A2A_TOKEN;

beforeEach(() => {
  process.env.A2A_TOKEN = "own";
});

afterEach(() => {
  if (before === undefined) delete process.env.A2A_TOKEN;
  else process.env.A2A_TOKEN = before;
});

test.each(["http://127.0.0.1:8789/a2a", "localhost:8789", "http://[::1]:8789"])("A2A_TOKEN goes to %s", (url) => {
  expect(headersFor([url])).toEqual({ Authorization: "Bearer ${A2A_TOKEN}" });
});

test.each(["https://desk.test", "127.0.0.1.desk.test", "http://localhost@desk.test", "http://192.0.2.1:8789"])(
  "A2A_TOKEN does not go to %s, as the URL or as the endpoint",
  (url) => {
    expect([headersFor([url]), headersFor(["localhost:8789", url])]).toEqual([{}, {}]);
  },
);

test("a header that the user names goes anywhere, and takes the token's place", () => {
  for (const url of ["https://desk.test", "localhost:8789"]) {
    expect(headersFor([url], ["authorization: Bearer ${KEY}"])).toEqual({ authorization: "Bearer ${KEY}" });
  }
});
