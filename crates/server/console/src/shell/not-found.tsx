import { Empty } from "../ui/empty.tsx";
import { href } from "./router.ts";

export function NotFound() {
  return (
    <Empty icon="search" title="There is no such page">
      Check the address, or go to <a href={href([])}>the inbox</a>.
    </Empty>
  );
}
