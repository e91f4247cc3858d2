import type { Reason } from "../api/catalog.ts";
import { words } from "../text/format.ts";
import { Icon } from "../ui/icon.tsx";
import { Sentence } from "../ui/sentence.tsx";

export function Reasons({ reasons }: { reasons: Reason[] }) {
  return (
    <ul class="card list">
      {reasons.map(({ code, message }, index) => (
        <li key={index} class="finding warn">
          <Icon name="warning" />
          <p>
            <strong>{words(code)}.</strong> <Sentence text={message} />
          </p>
        </li>
      ))}
    </ul>
  );
}
