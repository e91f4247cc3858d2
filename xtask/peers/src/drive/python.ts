import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { SCRATCH } from "../scratch.ts";

const REQUIREMENTS = join(import.meta.dirname, "../../requirements.txt");

/** The interpreter of a virtual environment that has the requirements. It is made again when they change. */
export function python(): string {
  const environment = join(SCRATCH, "venv");
  const [interpreter, installed] = [join(environment, "bin/python"), join(environment, "requirements.txt")];
  const wanted = readFileSync(REQUIREMENTS, "utf8");
  if ([interpreter, installed].every(existsSync) && readFileSync(installed, "utf8") === wanted) return interpreter;

  const pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--requirement", REQUIREMENTS];
  execFileSync("python3", ["-m", "venv", "--clear", environment], { stdio: "inherit" });
  execFileSync(interpreter, pip, { stdio: "inherit" });
  writeFileSync(installed, wanted);
  return interpreter;
}
