import { useTitle } from "./shared/hooks.ts";

export function Home() {
  useTitle("Console");
  return (
    <section class="card stack">
      <h1>evtspool is running</h1>
      <p>
        Agents take their tasks on the <a href="agent">agent page</a>.
      </p>
    </section>
  );
}
