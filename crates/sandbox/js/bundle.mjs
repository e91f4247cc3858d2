// Bundles each file of src/modules into dist/, and gathers the licences of the packages that went in.
import { readdir, readFile, writeFile } from "node:fs/promises";
import { build } from "esbuild";

// With no `tsconfigRaw`, esbuild would follow the paths that are there for the type checker.
const shared = {
  bundle: true,
  format: "esm",
  target: "es2024",
  outdir: "dist",
  external: ["toolwright:*"],
  tsconfigRaw: {},
};

// Zod's translations are more than half of its size, and every context would pay to load them.
const englishOnly = {
  name: "english-only",
  setup(bundler) {
    bundler.onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};

// A default that comes from a function must not be advertised, and Zod keeps no trace of where one comes from.
const markComputedDefaults = {
  name: "mark-computed-defaults",
  setup(bundler) {
    bundler.onLoad({ filter: /zod\/v4\/classic\/schemas\.js$/ }, async ({ path }) => {
      const source = await readFile(path, "utf8");
      const marked = 'isComputed: typeof defaultValue === "function", $&';
      return { contents: source.replaceAll("get defaultValue()", marked) };
    });
  },
};

// Our own names are kept, because scripts see them: `url.constructor.name`.
const ours = (await readdir("src/modules")).filter((file) => !["zod.ts", "prelude.ts"].includes(file));
await build({ ...shared, entryPoints: ours.map((file) => `src/modules/${file}`), keepNames: true });
// That adds a call to the making of each closure, and the prelude makes some for every call.
await build({ ...shared, entryPoints: ["src/modules/prelude.ts"] });
const plugins = [englishOnly, markComputedDefaults];
await build({ ...shared, entryPoints: ["src/modules/zod.ts"], plugins, minify: true });

const { packages } = JSON.parse(await readFile("package-lock.json", "utf8"));
const notices = Object.entries(packages)
  .filter(([folder, { dev }]) => folder !== "" && !dev)
  .map(async ([folder, { version }]) => {
    const licence = await readFile(`${folder}/LICENSE`, "utf8");
    return `${folder.replace("node_modules/", "")} ${version}\n\n${licence.trim()}\n`;
  });
await writeFile("dist/notices.txt", (await Promise.all(notices)).join("\n"));
await writeFile("dist/zod-version.txt", packages["node_modules/zod"].version);
