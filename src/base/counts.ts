// The console's bundle uses this too, so it imports nothing.

export const numberText = (value: number): string => value.toLocaleString("en-US");

/** "1 event", "1,200 events". */
export const counted = (count: number, noun: string): string => `${numberText(count)} ${noun}${count === 1 ? "" : "s"}`;
