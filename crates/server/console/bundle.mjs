// Writes the console's files, and the licences of the packages that went in, to the folder that is named.
import { readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

if (process.argv.length !== 3) throw new Error("usage: node bundle.mjs OUT_DIR");
const [here, outdir] = [fileURLToPath(new URL(".", import.meta.url)), resolve(process.argv[2])];

await build({
  absWorkingDir: here,
  entryPoints: [
    { in: "src/main.tsx", out: "console" },
    { in: "src/styles/index.css", out: "console" },
    { in: "src/index.html", out: "index" },
    { in: "src/icon.svg", out: "icon" },
  ],
  loader: { ".html": "copy", ".svg": "copy" },
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox124", "safari17.5"],
  legalComments: "none",
});

const { packages } = JSON.parse(await readFile(join(here, "package-lock.json"), "utf8"));
const notices = Object.entries(packages)
  .filter(([folder, { dev }]) => folder !== "" && !dev)
  .map(async ([folder, { version }]) => {
    const licence = await readFile(join(here, folder, "LICENSE"), "utf8");
    return `${folder.replace("node_modules/", "")} ${version}\n\n${licence.trim()}\n`;
  });
await writeFile(join(outdir, "licenses.txt"), (await Promise.all(notices)).join("\n"));
