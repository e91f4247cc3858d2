import assert from "node:assert/strict";
import { files } from "../demo/entries.js";
import { signIn, visit } from "../harness/browser.js";
import { button, journey, link, shows } from "../harness/journey.js";
import { Client, eventually } from "../harness/server.js";

const storedToken = (page) =>
  page.evaluate(() => JSON.parse(Object.entries(localStorage).find(([key]) => key.endsWith("session"))[1]).token);

journey("a link signs in once, and leaves no ticket behind", {}, async ({ server, profile }) => {
  const address = await server.link();
  const page = await profile.newPage();
  await page.goto(address);
  await shows(page, "Nothing waits for you", "toolwright build");
  const { entries } = await (await profile.newCDPSession(page)).send("Page.getNavigationHistory");
  assert.deepEqual(
    entries.filter(({ url }) => url.includes("sign-in")),
    [],
  );

  const holder = new Client(server.url, await storedToken(page));
  await holder.call("usage");
  await Promise.all([page.waitForResponse("**/sign_out"), button(page, "Sign out").click()]);
  assert.equal((await holder.attempt("usage")).error.code, "UNAUTHORIZED");

  await page.goto(address);
  await shows(page, "That link has been used already");
});

journey("a shared address is where a person lands, in both tabs", {}, async ({ server, profile }) => {
  const waiting = await profile.newPage();
  await waiting.goto(`${server.url}/#/runs?status=failed`);
  await shows(waiting, "Sign in to Toolwright");
  const opened = await profile.newPage();
  await opened.goto(await server.link());
  for (const page of [opened, waiting]) {
    await shows(page, "No run matches");
    assert.equal(new URL(page.url()).hash, "#/runs?status=failed");
  }
});

journey("a token that no longer works says so, and another carries on", {}, async ({ server, operator, open }) => {
  const page = await open("operations/secrets");
  await shows(page, "No secrets yet");
  await server.owner.call("token_revoke", { id: operator.id });
  await shows(page, "Your token has expired or was revoked");

  await page.getByLabel("Token").fill(operator.token);
  await button(page, "Sign in").click();
  await shows(page, "The server does not know that token");
  await page.getByLabel("Token").fill((await server.client("operator", "relief")).token);
  await button(page, "Sign in").click();
  await shows(page, "No secrets yet");
});

journey("a lost connection says so, and the page catches up", {}, async ({ server, operator, open }) => {
  await operator.release("onboarding", files("onboarding"));
  const { runId } = await operator.flow("onboarding", "Glassworks");
  const page = await open(`runs/${runId}`);
  await page.getByLabel("Anything for the buyers").fill("Half typed");

  await server.stop();
  await shows(page, "The connection is lost", "When do we pay Glassworks?");
  await server.listen();
  await page.getByText("The connection is lost").waitFor({ state: "detached" });
  assert.equal(await page.getByLabel("Anything for the buyers").inputValue(), "Half typed");
  await operator.call("cancel_run", { runId, reason: "Not needed" });
  await shows(page, "Cancelled", "Not needed");
});

journey(
  "a page that the role may not use says so, and a pasted token is only forgotten",
  {},
  async ({ server, open }) => {
    const user = await server.client("user", "storefront");
    const page = await open("catalog", user);
    await shows(page, "This needs an author");
    await link(page, "Operations").click();
    await shows(page, "This needs an operator");
    await link(page, "Runs").click();
    await shows(page, "No runs yet");
    await visit(page, "%zz/nowhere");
    await shows(page, "There is no such page");
    await visit(page, "runs/RUN-none");
    await shows(page, "NOT_FOUND");

    await button(page, "Sign out").click();
    await shows(page, "Sign in to Toolwright");
    await user.call("status");
  },
);

journey("a browser that comes back after its token has expired is told so", {}, async ({ server, operator, open }) => {
  const page = await open("runs");
  const soon = () => ({ role: "operator", expiresAt: new Date(Date.now() + 500).toISOString() });
  const token = await eventually(async () => (await operator.attempt("token_create", soon())).token);
  await eventually(async () => (await new Client(server.url, token).attempt("status")).error);
  await page.evaluate(
    ([old, expired]) =>
      Object.entries(localStorage).forEach(([key, value]) => (localStorage[key] = value.replace(old, expired))),
    [operator.token, token],
  );
  await page.reload();
  await shows(page, "Your token has expired or was revoked");
});

journey("it works under a proxy's path prefix", {}, async ({ server, profile, operator }) => {
  await profile.route("**", (route) => {
    const url = route.request().url();
    return url.includes("/tools/") ? route.fallback({ url: url.replace("/tools/", "/") }) : route.abort();
  });
  await shows(await signIn(profile, new Client(`${server.url}/tools`, operator.token), "runs"), "No runs yet");
});
