import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Identity } from "../../http/roles.ts";
import { api, forgetCredentials, hasStatus, session, setCredentials } from "./api.ts";
import { sentence } from "./format.ts";
import { Banner, Button } from "./parts.tsx";
import { SignIn } from "./sign-in.tsx";

const RETRY_MS = 2000;

type ShellProps = {
  /** The administrator's navigation. */
  links: { href: string; label: string; current: boolean }[];
  children: (identity: Identity) => ComponentChildren;
};

/** The frame of every page. It shows its children once it knows who is there. */
export function Shell({ links, children }: ShellProps) {
  const [who, setWho] = useState<Identity | "nobody">();
  const [problem, setProblem] = useState<string>();
  const identity = who === "nobody" ? undefined : who;
  const ask = async () => setWho(await api<Identity>("GET", "api/me"));

  useEffect(() => {
    const refused = () => setWho("nobody");
    session.addEventListener("refused", refused);
    function start() {
      ask().catch((error: unknown) => {
        if (hasStatus(error, 401)) return;
        setProblem(`${sentence(error)} Trying again…`);
        setTimeout(start, RETRY_MS);
      });
    }
    start();
    return () => session.removeEventListener("refused", refused);
  }, []);

  async function signIn(name: string, password: string) {
    setCredentials(name, password);
    await ask();
  }

  async function signOut() {
    // Otherwise the next offer would wait for someone who has left. If this fails, that offer's timeout does it.
    if (identity?.role === "agent") {
      await api("PUT", `api/agents/${encodeURIComponent(identity.id)}/ready`, { ready: false }).catch(() => {});
    }
    forgetCredentials();
    setWho("nobody");
  }

  return (
    <>
      <header class="top">
        <span class="brand">
          <img src="icon.svg" alt="" width="24" height="24" />
          evtspool
        </span>
        {identity?.role === "administrator" && (
          <nav aria-label="Pages">
            {links.map(({ href, label, current }) => (
              <a key={href} href={href} aria-current={current ? "page" : undefined}>
                {label}
              </a>
            ))}
          </nav>
        )}
        {identity && (
          <span class="who">
            <span class="muted">{identity.role === "agent" ? identity.id : "Administrator"}</span>
            {(identity.role === "agent" || !identity.anonymous) && (
              <Button onPress={() => void signOut()}>Sign out</Button>
            )}
          </span>
        )}
      </header>
      <main class="stack">
        {problem && !who && <Banner tone="danger">{problem}</Banner>}
        {who === "nobody" && <SignIn signIn={signIn} />}
        {identity && children(identity)}
      </main>
    </>
  );
}
