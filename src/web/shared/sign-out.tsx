import { useState } from "preact/hooks";
import { counted } from "../../base/counts.ts";
import type { Desk } from "../../routers/builtin/views.ts";
import { agentPath, api, get, inTime } from "./api.ts";
import { FormDialog, type FormText } from "./form-dialog.tsx";
import { Button } from "./parts.tsx";

/** Nothing may keep someone from signing out. */
const LOOK_FOR_MS = 1500;

/** Someone with tasks in hand is asked what is to become of them. */
export function SignOut({ agentId, signOut }: { agentId: string | undefined; signOut: () => void }) {
  const [inHand, setInHand] = useState(0);
  const path = agentPath(agentId ?? "");

  async function begin() {
    const desk = agentId && (await get<Desk>(path, AbortSignal.timeout(LOOK_FOR_MS)).catch(() => undefined));
    const held = desk ? desk.tasks.filter(({ state, closesInMs }) => state === "accepted" && !closesInMs) : [];
    if (held.length > 0) setInHand(held.length);
    else signOut();
  }

  async function send(text: FormText) {
    if (text("tasks") === "return") await api("POST", `${path}/return`, {}, inTime());
    signOut();
  }

  return (
    <>
      <Button onPress={() => void begin()}>Sign out</Button>
      {inHand > 0 && (
        <FormDialog
          title={`You have ${counted(inHand, "task")} in progress`}
          confirm="Sign out"
          send={send}
          onClose={() => setInHand(0)}
        >
          <label class="row">
            <input type="radio" name="tasks" value="return" defaultChecked />
            Return them, so that someone else answers
          </label>
          <label class="row">
            <input type="radio" name="tasks" value="keep" />
            Keep them until I am back
          </label>
        </FormDialog>
      )}
    </>
  );
}
