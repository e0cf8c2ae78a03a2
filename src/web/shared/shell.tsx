import type { ComponentChildren } from "preact";
import { may, type AdminRoute } from "../../http/access.ts";
import type { Identity } from "../../http/visitor.ts";
import { Banner } from "./parts.tsx";
import { ChangePassword } from "./password.tsx";
import { RoleContext } from "./role.ts";
import { useVisitor } from "./session.ts";
import { SignIn, SigningOut } from "./sign-in.tsx";
import { SignOut } from "./sign-out.tsx";

type ShellProps = {
  /** Each is shown to those who may use its route. */
  links: readonly { href: string; label: string; current: boolean; route: AdminRoute }[];
  children: (identity: Identity) => ComponentChildren;
};

/** The frame of every page. It shows its children once it knows who is there. */
export function Shell({ links, children }: ShellProps) {
  const { visitor, signIn, signOut } = useVisitor();
  const identity = visitor.state === "signed in" ? visitor.identity : undefined;
  const allowed = links.filter(({ route }) => identity && may(identity.role, route));

  return (
    <>
      <header class="top">
        <span class="brand">
          <img src="icon.svg" alt="" width="24" height="24" />
          evtspool
        </span>
        {allowed.length > 1 && (
          <nav aria-label="Pages">
            {allowed.map(({ href, label, current }) => (
              <a key={href} href={href} aria-current={current ? "page" : undefined}>
                {label}
              </a>
            ))}
          </nav>
        )}
        {identity && (
          <span class="who">
            <bdi class="muted">{identity.anonymous ? "Administrator" : (identity.name ?? identity.user)}</bdi>
            {!identity.anonymous && identity.role !== "agent" && <span class="badge">{identity.role}</span>}
            {identity.via === "password" && <ChangePassword />}
            {!identity.anonymous && <SignOut agentId={identity.id} signOut={signOut} />}
          </span>
        )}
      </header>
      <main class="stack">
        {visitor.state === "unknown" && visitor.problem && (
          <Banner tone="danger">{visitor.problem} Trying again…</Banner>
        )}
        {visitor.state === "signing out" && <SigningOut problem={visitor.problem} />}
        {visitor.state === "signed out" && <SignIn why={visitor.why} signIn={signIn} />}
        {identity && (
          <RoleContext.Provider key={`${identity.role} ${identity.user}`} value={identity.role}>
            {children(identity)}
          </RoleContext.Provider>
        )}
      </main>
    </>
  );
}
