import { Queue, Worker } from "bullmq";

const concurrency = Number(process.env.BENCH_CONCURRENCY ?? 256);

export default async function open(port, work, { keepsOutcome = false } = {}) {
  const connection = { host: "127.0.0.1", port: Number(port), enableAutoPipelining: Boolean(process.env.BENCH_PIPE) };
  const queue = new Queue("tasks", { connection });
  await queue.waitUntilReady();
  const run = (job) => work(job.data, keepsOutcome ? (outcome) => job.updateData({ ...job.data, outcome }) : undefined);
  if (work) await new Worker("tasks", run, { connection, concurrency }).waitUntilReady();
  return (task) => queue.add("task", task, { jobId: task.MediaURL, removeOnComplete: true });
}
