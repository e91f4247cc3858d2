import type { core } from "toolwright:zod";

export interface Issue {
  path: string;
  message: string;
}

interface Leaf {
  path: PropertyKey[];
  message: string;
  code: string | undefined;
  /** Which option of the nearest union it is about, from 1. */
  option?: number;
}

const MOST_ISSUES = 20;

/** What Zod says of a union or a key, unless the author has said something better. */
const VAGUE = new Set(["Invalid input", "Invalid key in record"]);

export function issuesOf({ issues }: { issues: core.$ZodIssue[] }): Issue[] {
  const leaves = flatten(issues, []);
  const listed = leaves.slice(0, MOST_ISSUES).map(({ path, message, option }) => ({
    path: path.map(String).join("."),
    message: option ? `${message} (union option ${option})` : message,
  }));
  const unlisted = leaves.length - listed.length;
  return unlisted > 0 ? [...listed, { path: "", message: `and ${unlisted} more` }] : listed;
}

export function listIssues(error: { issues: core.$ZodIssue[] }): string {
  return issuesOf(error)
    .map(({ path, message }) => (path ? `${path}: ${message}` : message))
    .join("; ");
}

function flatten(issues: core.$ZodIssue[], parent: PropertyKey[], option?: number): Leaf[] {
  return issues.flatMap((issue) => {
    const { code, message } = issue;
    const path = [...parent, ...issue.path];
    if (VAGUE.has(message) && code === "invalid_key") {
      return { path, message: `${message}: ${issue.issues.map((inner) => inner.message).join(", ")}`, code, option };
    }
    if (!VAGUE.has(message) || code !== "invalid_union" || issue.errors.length === 0) {
      return { path, message, code, option };
    }
    const branches = issue.errors.map((branch, index) => flatten(branch, path, index + 1));
    const ranked = branches.map((leaves) => ({ leaves, distance: distanceOf(leaves, path.length) }));
    return ranked.toSorted((a, b) => a.distance - b.distance).flatMap(({ leaves }) => leaves);
  });
}

/** A value of another type altogether is furthest from an option, then one with the wrong tag, then by its faults. */
function distanceOf(leaves: Leaf[], depth: number): number {
  const isOtherType = leaves.every(({ code, path }) => path.length === depth && code === "invalid_type");
  const hasOtherTag = leaves.some(({ code, path }) => path.length <= depth + 1 && code === "invalid_value");
  return (isOtherType ? 2 : Number(hasOtherTag)) + leaves.length / (leaves.length + 1);
}
