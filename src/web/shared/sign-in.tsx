import { useState } from "preact/hooks";
import { sentence } from "./format.ts";
import { useTitle } from "./hooks.ts";
import { Banner } from "./parts.tsx";

export function SigningOut({ problem }: { problem?: string }) {
  useTitle("Signing out");
  return (
    <section class="card stack narrow">
      <h1>Signing out…</h1>
      {problem && (
        <Banner tone="danger">
          You are not signed out yet. {problem} This page keeps trying. If you leave, close the browser.
        </Banner>
      )}
    </section>
  );
}

/** `why` they were signed out, if not by their own wish. */
type SignInProps = { why?: string; signIn: (name: string, password: string) => Promise<void> };

export function SignIn({ why, signIn }: SignInProps) {
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  const [problem, setProblem] = useState<string>();
  useTitle("Sign in");

  function submit(event: Event) {
    event.preventDefault();
    setProblem(undefined);
    signIn(name.trim(), password).catch((error: unknown) => setProblem(sentence(error)));
  }

  return (
    <form class="card stack narrow" onSubmit={submit}>
      <h1>Sign in</h1>
      {why && <Banner tone="warning">{why}</Banner>}
      {problem && <Banner tone="danger">{problem}</Banner>}
      <label class="field">
        Agent id or user name
        <input required autofocus autocomplete="username" onInput={(event) => setName(event.currentTarget.value)} />
      </label>
      <label class="field">
        Password
        <input
          required
          type="password"
          autocomplete="current-password"
          onInput={(event) => setPassword(event.currentTarget.value)}
        />
      </label>
      <button class="button primary">Sign in</button>
    </form>
  );
}
