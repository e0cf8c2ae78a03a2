export const EXIT = {
  /** The command could not be carried out. */
  failed: 1,
  usage: 2,
  /** It was carried out, and the answer is bad news: trouble, no match, a refusal. */
  attention: 3,
} as const;

export function needsAttention(when: boolean): void {
  if (when) process.exitCode = EXIT.attention;
}
