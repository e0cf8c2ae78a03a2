/**
 * Gives a World's router these limits, and the list to which each breach of them is added. `counts(contact)` says
 * whether the daemon can know of a ticket that the router holds.
 */
export function limitRouter({ router, clock }, limits, counts = () => true) {
  const { perSecond = Infinity, inFlight = Infinity } = (router.limits = limits);
  const breaches = [];
  /** By connection, since a process cannot know when the one before it called. */
  const times = new WeakMap();
  router.onCall = (name, task, link) => {
    const now = clock.elapsed();
    const recent = [...(times.get(link) ?? []).filter((at) => now - at < 1000), now];
    times.set(link, recent);
    if (recent.length > perSecond) breaches.push(`the ${name} of ${task} is call ${recent.length} in a second`);
    if (name !== "submit" || inFlight === Infinity) return;
    const held = router.contacts.filter((contact) => contact.state !== "over" && counts(contact));
    if (held.length >= inFlight) breaches.push(`${task} was submitted while the router held ${held.length}`);
  };
  return breaches;
}
