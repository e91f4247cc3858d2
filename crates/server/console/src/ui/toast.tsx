import { signal } from "@preact/signals";
import { Icon } from "./icon.tsx";

const SHOWN_MS = 6000;

const message = signal("");
let timer: number | undefined;

/** Says that something was done. The page shows it too, so nothing is lost if this is missed. */
export function announce(text: string): void {
  message.value = text;
  clearTimeout(timer);
  timer = setTimeout(() => (message.value = ""), SHOWN_MS);
}

export function Toast() {
  return (
    <div role="status">
      {message.value && (
        <p class="toast">
          <Icon name="check" />
          {message.value}
        </p>
      )}
    </div>
  );
}
