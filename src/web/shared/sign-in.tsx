import { useState } from "preact/hooks";
import type { SignInProblem, SignInWays } from "../../http/visitor.ts";
import { get } from "./api.ts";
import { sentence } from "./format.ts";
import { usePoll, useTitle } from "./hooks.ts";
import { Banner } from "./parts.tsx";
import { hasSignedOut } from "./session.ts";

const PROBLEMS: Record<SignInProblem, string> = {
  link: "That link has been used, or has expired.",
  provider: "Single sign-on does not work just now; evtspool's log says why. Try again, or use a local user or a link.",
  attempt: "That sign-in took too long, or was begun in another tab. Try again.",
  "no-role": "You have no role in evtspool. Ask an administrator for one.",
  "no-desk": "You are not in the team. Ask a supervisor to add you.",
  disabled: "Your account is disabled.",
};

/** Taken out of the address, so that it is said once. */
let refusal = new Map(Object.entries(PROBLEMS)).get(new URLSearchParams(location.search).get("refused") ?? "");
if (refusal) history.replaceState(history.state, "", location.pathname + location.hash);

function ssoAddress(start: string): string {
  const page = (location.pathname.endsWith("/agent") ? "agent" : "") + location.search + location.hash;
  return `${start}?${new URLSearchParams({ page, ...(hasSignedOut() && { anew: "true" }) })}`;
}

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
  const [problem, setProblem] = useState(refusal);
  const { data: ways } = usePoll((signal) => get<SignInWays>("api/sign-in", signal), { everyMs: 5000 });
  refusal = undefined;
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
      {ways?.sso && (
        <a class="button primary" href={ssoAddress(ways.sso)}>
          Use single sign-on
        </a>
      )}
      {ways?.passwords && (
        <>
          <label class="field">
            Agent id or user name
            <input
              required
              autofocus={!ways.sso}
              autocomplete="username"
              onInput={(event) => setName(event.currentTarget.value)}
            />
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
          <button class={ways.sso ? "button" : "button primary"}>Sign in</button>
        </>
      )}
      {ways && (
        <p class={ways.sso || ways.passwords ? "small muted" : ""}>
          On evtspool's host, <code>evtspool console &lt;spool&gt;</code> prints a link that signs an administrator in.
        </p>
      )}
    </form>
  );
}
