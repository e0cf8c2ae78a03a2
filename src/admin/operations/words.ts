/** "1 event", "1,200 events". */
export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;

export { quoted } from "../../base/text.ts";
