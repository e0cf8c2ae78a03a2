// The two modules that the manual's router test leaves to its reader: a desk, and a router for it.
const desks = new Map();

export async function startDesk() {
  const url = `desk:${desks.size}`;
  const waiting = new Map();
  const desk = {
    url,
    waiting,
    async assign(mediaUrl) {
      const ticket = [...waiting.values()].find(({ task }) => task.MediaURL === mediaUrl);
      waiting.delete(ticket.id);
      desk.taken.add(ticket.id);
      await desk.report(ticket.id, { type: "routed", agentId: "agent-1" });
      return "agent-1";
    },
    taken: new Set(),
    close: () => waiting.clear(),
  };
  desks.set(url, desk);
  return desk;
}

export default function createRouter({ options, report }) {
  const { waiting, taken } = Object.assign(desks.get(options.url), { report });
  return {
    submit: async (ticket) => (waiting.set(ticket.id, ticket), ticket.id),
    cancel: async ({ id }) => (taken.has(id) ? "too-late" : (waiting.delete(id), "canceled")),
  };
}
