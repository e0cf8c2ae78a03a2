export type Close = () => unknown;

/** Empties the list, last first, and goes on past a failure. Throws the first. */
export async function closeAll(closers: Close[]): Promise<void> {
  const failures: unknown[] = [];
  for (const close of closers.splice(0).reverse()) {
    try {
      await close();
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
}
