import inspect from "object-inspect";

/** The arguments of `console.log` as one line, with the `%s` substitutions that Node makes. */
export function format(values: unknown[]): string {
  const [first, ...rest] = values;
  if (typeof first !== "string") return values.map(show).join(" ");
  const head = first.replace(/%[sdifjoOc%]/g, (directive) => {
    if (directive === "%%") return "%";
    return rest.length === 0 ? directive : substitute(directive, rest.shift());
  });
  return [head, ...rest.map(show)].join(" ");
}

function substitute(directive: string, value: unknown): string {
  switch (directive) {
    case "%s":
      return show(value);
    case "%d":
      return show(typeof value === "bigint" ? value : Number(value));
    case "%i":
      return show(typeof value === "bigint" ? value : Number.parseInt(String(value)));
    case "%f":
      return show(Number.parseFloat(String(value)));
    case "%j":
      return String(JSON.stringify(value));
    case "%c":
      return "";
    default:
      return inspect(value);
  }
}

function show(value: unknown): string {
  if (typeof value === "string") return value;
  return value instanceof Date && !Number.isNaN(value.getTime()) ? value.toISOString() : inspect(value);
}
