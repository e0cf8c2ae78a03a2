import type { ComponentChildren } from "preact";
import type { Identity } from "../../http/roles.ts";
import { Banner, Button } from "./parts.tsx";
import { useVisitor } from "./session.ts";
import { SignIn, SigningOut } from "./sign-in.tsx";

type ShellProps = {
  /** The administrator's navigation. */
  links: { href: string; label: string; current: boolean }[];
  children: (identity: Identity) => ComponentChildren;
};

/** The frame of every page. It shows its children once it knows who is there. */
export function Shell({ links, children }: ShellProps) {
  const { visitor, signIn, signOut } = useVisitor();
  const identity = visitor.state === "signed in" ? visitor.identity : undefined;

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
            <bdi class="muted">{identity.role === "agent" ? (identity.name ?? identity.id) : "Administrator"}</bdi>
            {(identity.role === "agent" || !identity.anonymous) && <Button onPress={signOut}>Sign out</Button>}
          </span>
        )}
      </header>
      <main class="stack">
        {visitor.state === "unknown" && visitor.problem && (
          <Banner tone="danger">{visitor.problem} Trying again…</Banner>
        )}
        {visitor.state === "signing out" && <SigningOut problem={visitor.problem} />}
        {visitor.state === "signed out" && <SignIn why={visitor.why} signIn={signIn} />}
        {identity && children(identity)}
      </main>
    </>
  );
}
