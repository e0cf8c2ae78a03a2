import { numberText } from "../../base/counts.ts";
import type { QueueView } from "../../routers/builtin/views.ts";
import { formatDuration } from "../shared/format.ts";

export function QueueTable({ queues }: { queues: QueueView[] }) {
  return (
    <table aria-label="Queues">
      <thead>
        <tr>
          <th>Queue</th>
          {["Waiting", "Longest wait", "With agents", "Ready agents"].map((heading) => (
            <th key={heading} class="number">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {queues.map(({ name, waiting, oldestMs, offered, accepted, readyAgents }) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            <td class="number">{numberText(waiting)}</td>
            <td class="number">{oldestMs === undefined ? "–" : formatDuration(oldestMs)}</td>
            <td class="number">{numberText(offered + accepted)}</td>
            <td class="number">
              {waiting > 0 && readyAgents === 0 ? <span class="badge warning">None</span> : readyAgents}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
