import { Logger, makeWorkerUtils, run } from "graphile-worker";

const concurrency = 256;

export default async function open(url, work) {
  const shared = {
    connectionString: url,
    maxPoolSize: 16,
    logger: new Logger(() => () => {}),
  };
  const utils = await makeWorkerUtils(shared);
  await utils.migrate();
  // Its own advice for throughput: fetch jobs and mark them done in batches.
  const preset = { worker: { localQueue: { size: concurrency + 1 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 } };
  const taskList = { task: (task) => work(task) };
  if (work) await run({ ...shared, concurrency, taskList, preset, noHandleSignals: true });
  return (task) => utils.addJob("task", task, { jobKey: task.MediaURL });
}
