export function describePackage(): string {
  return "{}";
}
