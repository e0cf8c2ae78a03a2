import { Queue, Worker } from "bullmq";

/** Faster than 1,024, and enough to fill the batches of Siebel updates. */
const concurrency = 256;

export default async function open(port, work, { keepsOutcome = false } = {}) {
  const connection = { host: "127.0.0.1", port: Number(port), enableAutoPipelining: true };
  const queue = new Queue("tasks", { connection });
  await queue.waitUntilReady();
  const run = (job) => work(job.data, keepsOutcome ? (outcome) => job.updateData({ ...job.data, outcome }) : undefined);
  if (work) await new Worker("tasks", run, { connection, concurrency }).waitUntilReady();
  return (task) => queue.add("task", task, { jobId: task.MediaURL, removeOnComplete: true });
}
