import { go } from "../shell/router.ts";

interface PickerProps {
  label: string;
  value: string;
  options: [value: string, label: string][];
  hrefOf(value: string): string;
}

/** A choice that is part of the address. */
export function Picker({ label, value, options, hrefOf }: PickerProps) {
  return (
    <label class="picker">
      <span aria-hidden="true">{label}</span>
      <select aria-label={label} value={value} onChange={(event) => go(hrefOf(event.currentTarget.value))}>
        {options.map(([own, name]) => (
          <option key={own} value={own}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}
