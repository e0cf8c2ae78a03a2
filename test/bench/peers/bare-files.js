// The least that a file per task can cost: the calls that the promise needs, with no states, history, checks or log.
import { join } from "node:path";
import { realDisk as disk } from "../../../dist/spool/real-disk.js";
import { sharedWork } from "../../../dist/spool/shared-work.js";

export default async function open(folder, work) {
  const syncFolder = sharedWork(() => disk.syncFolder(folder));
  return async (task) => {
    const path = join(folder, `${task.MediaURL}.evt`);
    await disk.create(`${path}.tmp`, `${JSON.stringify(task)}\n`);
    await disk.rename(`${path}.tmp`, path);
    await syncFolder();
    void work?.(task, (outcome) => disk.append(path, `${JSON.stringify(outcome)}\n`, true)).then(() =>
      disk.remove(path),
    );
  };
}
