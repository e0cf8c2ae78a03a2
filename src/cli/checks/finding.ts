/** A check gives this, or throws. */
export type Finding = { text: string; warning?: boolean };
