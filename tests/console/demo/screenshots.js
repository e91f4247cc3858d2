// Photographs each page of the demo store, at both widths and in both themes: `OUT_DIR [PATTERN]`.
import { join } from "node:path";
import { DESKTOP, launch, newProfile, PHONE, signIn, visitAndSettle } from "../harness/browser.js";
import { startDemo } from "./seed.js";

const [folder, pattern = ""] = process.argv.slice(2);
if (!folder) throw new Error("usage: npm run screenshots -- OUT_DIR [PATTERN]");

const { server, stop, addresses } = await startDemo();
const browser = await launch();
try {
  for (const [device, viewport] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
    for (const colorScheme of ["light", "dark"]) {
      const { context, faults } = await newProfile(browser, server, { viewport, colorScheme });
      const page = await signIn(context, server.operator);
      for (const [name, address] of Object.entries(addresses)) {
        const file = `${name}.${device}.${colorScheme}.png`;
        if (!new RegExp(pattern).test(file)) continue;
        await visitAndSettle(page, address);
        // A failure's source comes last, and shows no progress.
        await page.waitForTimeout(300);
        await page.screenshot({ path: join(folder, file) });
      }
      if (faults.length > 0) throw new Error(faults.join("\n"));
      await context.close();
    }
  }
} finally {
  await browser.close();
  await stop();
}
