import { useEffect, useState } from "preact/hooks";
import { capitalised } from "../../operations/words.ts";
import type { TeamResult } from "../../routers/builtin/views.ts";
import { capacityText } from "../../routers/builtin/words.ts";
import { Effects } from "../console/actions/effects.tsx";
import { queryOf } from "../console/address.ts";
import { api } from "../shared/api.ts";
import { FormDialog, ReasonField } from "../shared/form-dialog.tsx";
import { sentence } from "../shared/format.ts";
import { Banner } from "../shared/parts.tsx";

const EFFECTS = ["added", "changed", "removed", "unchanged"] as const;

function DryRun({ agents, ignored = [] }: TeamResult) {
  const groups = EFFECTS.map((effect) => ({ effect, those: agents.filter((each) => each.effect === effect) }));
  const counts = groups.flatMap(({ effect, those }) => (those.length > 0 ? `${those.length} ${effect}` : []));
  const effects = groups.flatMap(({ effect, those }) =>
    those.map(({ id, name, skills, capacity }) => ({
      name: id,
      about: [name, skills.join(", "), `capacity ${capacityText(capacity)}`].filter(Boolean).join(" · "),
      says: capitalised(effect),
      muted: effect === "unchanged",
    })),
  );
  return (
    <>
      <p>
        <strong>The team would have {counts.join(", ")}.</strong>
      </p>
      {ignored.length > 0 && <Banner tone="warning">These columns are not read: {ignored.join(", ")}.</Banner>}
      <Effects label="What would happen to each" effects={effects} />
    </>
  );
}

/** The file is read once, so that what is imported is what the dry run showed. */
export function ImportTeam({ onClose }: { onClose: () => void }) {
  const [content, setContent] = useState<Blob>();
  const [removeOthers, setRemoveOthers] = useState(false);
  const [tried, setTried] = useState<{ result?: TeamResult; problem?: string }>({});
  const post = (query: Record<string, string | boolean>, signal?: AbortSignal) =>
    api<TeamResult>("POST", `api/team/import${queryOf({ ...query, removeOthers })}`, content, signal);

  useEffect(() => {
    const stop = new AbortController();
    const show = (found: typeof tried) => stop.signal.aborted || setTried(found);
    setTried({});
    if (content)
      void post({ dryRun: true }, stop.signal).then(
        (result) => show({ result }),
        (error) => show({ problem: sentence(error) }),
      );
    return () => stop.abort();
  }, [content, removeOthers]);

  async function choose(file: File | undefined) {
    setContent(file && new Blob([await file.arrayBuffer()], { type: "text/csv" }));
  }
  const hasChanges = tried.result?.agents.some(({ effect }) => effect !== "unchanged");

  return (
    <FormDialog
      title="Import a team"
      confirm={hasChanges ? "Import" : undefined}
      send={(text) => post({ reason: text("reason") })}
      onClose={onClose}
    >
      <label class="field">
        A CSV file with the columns id, name, skills and capacity
        <input
          type="file"
          accept=".csv,.tsv,.txt,text/csv"
          // So that the same file can be chosen again once it is mended.
          onClick={({ currentTarget }) => ((currentTarget.value = ""), setContent(undefined))}
          onChange={({ currentTarget }) => void choose(currentTarget.files?.[0])}
        />
      </label>
      <label class="row">
        <input type="checkbox" checked={removeOthers} onChange={() => setRemoveOthers(!removeOthers)} />
        Remove the agents who are not in the file
      </label>
      <div class="stack" aria-live="polite">
        {tried.problem && <Banner tone="danger">{`${tried.problem}\nNothing was imported.`}</Banner>}
        {tried.result && <DryRun {...tried.result} />}
      </div>
      {hasChanges && <ReasonField />}
    </FormDialog>
  );
}
