// A router that accepts at once. With the option `never`, no agent ever comes.
export default function benchRouter({ options, report }) {
  const follow = async ({ id }) => void (options?.never || report(id, { type: "routed", agentId: "agent-1" }));
  return {
    submit: async (ticket) => (await follow(ticket), ticket.id),
    resume: follow,
    cancel: async () => "canceled",
  };
}
