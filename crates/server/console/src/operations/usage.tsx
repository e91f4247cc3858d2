import { LIVE, useOperation } from "../api/use-query.ts";
import { compact, number, percent, words } from "../text/format.ts";
import { Loaded } from "../ui/loaded.tsx";
import { Section } from "../ui/page.tsx";
import { HaltButton, HaltNotice } from "./halts.tsx";

export function UsageTab() {
  const usage = useOperation("usage", {}, LIVE);
  return (
    <Loaded query={usage}>
      {({ quotas, halts }) => {
        const isHalted = halts.some(({ name }) => !name);
        return (
          <div class="stack loose">
            <Section title="Kill switch">
              <div class="card padded row apart">
                <p class="muted">
                  {isHalted
                    ? "Everything is halted. Lift the halt at the top of the page, and what was held goes on."
                    : "Refuse new calls, stop running code and hold every run in this scope, until you lift it."}
                </p>
                {!isHalted && <HaltButton />}
              </div>
              {halts.map((halt) => halt.name && <HaltNotice key={halt.name} halt={halt} />)}
            </Section>
            <Section title="Quotas" note="Set under [quota] in toolwright.toml">
              <ul class="quotas">
                {Object.entries(quotas).map(([name, use]) => (
                  <Quota key={name} name={words(name).replace("Cpu", "CPU")} {...use} />
                ))}
              </ul>
            </Section>
          </div>
        );
      }}
    </Loaded>
  );
}

function Quota({ name, used, limit }: { name: string; used: number; limit: number }) {
  const part = limit > 0 ? Math.min(1, used / limit) : 1;
  const tone = part >= 1 ? "bad" : part >= 0.8 ? "warn" : "info";
  return (
    <li class={`card padded ${tone}`}>
      <p class="muted">{name}</p>
      <p>
        <strong>{number(used)}</strong> <span class="muted">of {compact(limit)}</span>
      </p>
      <div
        class="meter"
        role="meter"
        aria-label={name}
        aria-valuenow={Math.round(100 * part)}
        title={percent(used, limit)}
      >
        <span style={{ width: `${100 * part}%` }} />
      </div>
    </li>
  );
}
