import { session } from "../api/session.ts";
import { signOut } from "../api/sign-in.ts";
import type { Inbox } from "../inbox/items.ts";
import { words } from "../text/format.ts";
import { Icon, type IconName } from "../ui/icon.tsx";
import { PaletteButton } from "./palette.tsx";
import { href, route } from "./router.ts";
import { SECTIONS } from "./sections.ts";
import { switchTheme } from "./theme.ts";

export function Sidebar({ inbox }: { inbox: Inbox | undefined }) {
  const [page = "inbox"] = route.value.path;
  const current = page === "calls" ? "catalog" : page;
  return (
    <header class="sidebar">
      <div class="brand">
        <img src="icon.svg" alt="" width={22} height={22} />
        Toolwright
      </div>
      <PaletteButton />
      <nav aria-label="Main">
        {SECTIONS.map((section) => (
          <a key={section} href={href([section])} aria-current={section === current ? "page" : undefined}>
            <Icon name={section} />
            {words(section)}
            {section === "inbox" && inbox && inbox.items.length > 0 && (
              <span class="count">
                {inbox.items.length}
                {inbox.hasMore && "+"}
              </span>
            )}
          </a>
        ))}
      </nav>
      <div class="account">
        <p title={`Toolwright ${session.value?.version}`}>
          <strong class="clipped">{session.value?.scope}</strong>
          <span class="muted">{session.value?.role}</span>
        </p>
        <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
        <IconButton icon="leave" label="Sign out" onClick={() => void signOut()} />
      </div>
    </header>
  );
}

function IconButton({ icon, label, onClick }: { icon: IconName; label: string; onClick(): void }) {
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}
