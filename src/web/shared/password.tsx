import { useState } from "preact/hooks";
import { api } from "./api.ts";
import { FormDialog, type FormText } from "./form-dialog.tsx";
import { Button } from "./parts.tsx";

const FIELDS = {
  current: "Present password",
  password: "New password, of at least 12 characters",
  again: "New password once more",
};

export function ChangePassword() {
  const [state, setState] = useState<"open" | "changed">();
  async function send(text: FormText) {
    if (text("password") !== text("again")) throw new Error("the two new passwords differ");
    await api("PUT", "api/me/password", { current: text("current"), password: text("password") });
    setState("changed");
  }
  return (
    <>
      <span role="status">{state === "changed" && <span class="badge good">Password changed</span>}</span>
      <Button onPress={() => setState("open")}>Change password</Button>
      {state === "open" && (
        <FormDialog
          title="Change your password"
          confirm="Change"
          send={send}
          onClose={() => setState((now) => (now === "open" ? undefined : now))}
        >
          {Object.entries(FIELDS).map(([name, label]) => (
            <label key={name} class="field">
              {label}
              <input
                required
                name={name}
                type="password"
                autocomplete={name === "current" ? "current-password" : "new-password"}
              />
            </label>
          ))}
          <p class="muted">You are signed out in every other browser.</p>
        </FormDialog>
      )}
    </>
  );
}
