/** Strokes on a grid of 16. */
const PATHS = {
  inbox: "M2 9l1.8-5.5h8.4L14 9v3.5H2zM2 9h3.5l1 1.5h3l1-1.5H14",
  catalog: "M8 1.8l5.5 3v6.4l-5.5 3-5.5-3V4.8zM2.5 4.8L8 8l5.5-3.2M8 8v6.2",
  runs: "M1.5 8h3L6.5 3l3 10 2-5h3",
  data: "M3 4c0-2.5 10-2.5 10 0S3 6.5 3 4v8c0 2.5 10 2.5 10 0V4M3 8c0 2.5 10 2.5 10 0",
  operations: "M2 5h7m3 0h2M2 11h2m3 0h7M9 3.5h3v3H9zM4 9.5h3v3H4z",
  script: "M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5",
  workflow: "M2 2.5h5v4H2zM9 9.5h5v4H9zM4.5 6.5v5H9",
  promotion: "M8 11V2.5M4.5 6L8 2.5 11.5 6M3 13.5h10",
  call: "M9 1.5L3.5 9h4L7 14.5 12.5 7h-4z",
  question: "M2.5 3h11v8H8l-3 2.5V11H2.5z",
  model: "M8 2l1.5 4.5L14 8l-4.5 1.5L8 14 6.5 9.5 2 8l4.5-1.5z",
  globe: "M8 2a6 6 0 100 12A6 6 0 008 2zM2 8h12M8 2c-3 3-3 9 0 12 3-3 3-9 0-12",
  clock: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 5v3l2 1.5",
  check: "M3.5 8.5l3 3 6-7",
  cross: "M4 4l8 8M12 4l-8 8",
  warning: "M8 2.5l6 11H2zM8 7v2.5M8 11.5v.1",
  info: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 7.5V11M8 5.2v.1",
  halt: "M5.5 2h5L14 5.5v5L10.5 14h-5L2 10.5v-5zM5.5 8h5",
  back: "M6 3L2.5 6.5 6 10M2.5 6.5H10a3.25 3.25 0 010 6.5H8",
  right: "M6 4l4 4-4 4",
  left: "M10 4L6 8l4 4",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5L14 14",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
  theme: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 2v12M8 6l3-3M8 9.5L13 4.8M8 13l6-5.5",
  leave: "M6.5 2.5h-4v11h4M6.5 8H14M11 5l3 3-3 3",
  key: "M5 8a3 3 0 100 6 3 3 0 000-6zM7.2 8.8L13.5 2.5M11.5 4.5l2 2",
  pin: "M5.5 2h5l-.5 4.5 2.5 3h-9l2.5-3zM8 9.5V14",
  dot: "M8 6a2 2 0 100 4 2 2 0 000-4z",
};

export type IconName = keyof typeof PATHS;

/** Decoration: the text beside it says the same. */
export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" width={16} height={16} aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
