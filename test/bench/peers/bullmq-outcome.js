import open from "./bullmq.js";

export default (port, work) => open(port, work, { keepsOutcome: true });
