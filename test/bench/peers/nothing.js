/** The ceiling: it acknowledges and stores nothing. */
export default async () => async () => {};
