// Who is signed in. The cookie is the browser's, so every tab of it follows a change in one.
import { useEffect, useState } from "preact/hooks";
import type { Identity } from "../../http/visitor.ts";
import { api, ApiError, get, inTime, refusals, SITE } from "./api.ts";
import { sentence } from "./format.ts";

const RETRY_MS = 2000;
/** Set from the click on Sign out until evtspool has ended the sign-in, so that a page opened later finishes it. */
const SIGNING_OUT = `signing out of ${SITE}`;
const otherTabs = new BroadcastChannel(`sign-in at ${SITE}`);

/** Set from Sign out to the next sign-in: the provider may still know the browser, and must then ask who is there. */
const SIGNED_OUT = `signed out of ${SITE}`;

export const hasSignedOut = (): boolean => localStorage.getItem(SIGNED_OUT) !== null;

export type Visitor =
  | { state: "unknown" | "signing out"; problem?: string }
  | { state: "signed out"; why?: string }
  | { state: "signed in"; identity: Identity };

const isSigningOut = () => localStorage.getItem(SIGNING_OUT) !== null;

async function findOut(): Promise<Visitor> {
  if (isSigningOut()) {
    await api("DELETE", "api/sign-in", undefined, inTime());
    localStorage.setItem(SIGNED_OUT, "");
    localStorage.removeItem(SIGNING_OUT);
  }
  try {
    const identity = await get<Identity>("api/me", inTime());
    localStorage.removeItem(SIGNED_OUT);
    return { state: "signed in", identity };
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 401) throw error;
    return { state: "signed out", why: error.signedOut ? sentence(error) : undefined };
  }
}

export function useVisitor() {
  const [visitor, setVisitor] = useState<Visitor>({ state: "unknown" });
  const [changes, setChanges] = useState(0);
  const lookAgain = () => setChanges((count) => count + 1);

  useEffect(() => {
    let stopped = false;
    let timer: number;
    async function look() {
      try {
        const found = await findOut();
        if (!stopped) setVisitor(found);
      } catch (error) {
        if (stopped) return;
        setVisitor({ state: isSigningOut() ? "signing out" : "unknown", problem: sentence(error) });
        timer = setTimeout(() => void look(), RETRY_MS);
      }
    }
    if (isSigningOut()) setVisitor({ state: "signing out" });
    void look();
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }, [changes]);

  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    otherTabs.addEventListener("message", lookAgain, { signal });
    addEventListener("storage", ({ key }) => key === SIGNING_OUT && lookAgain(), { signal });
    // A link or the provider may have signed this browser in, in another tab.
    if (visitor.state === "signed out") addEventListener("focus", lookAgain, { signal });
    if (visitor.state === "signed in") refusals.addEventListener("refused", lookAgain, { signal, once: true });
    return () => stop.abort();
  }, [visitor]);

  async function signIn(username: string, password: string): Promise<void> {
    await api("POST", "api/sign-in", { username, password }, inTime());
    const found = await findOut();
    if (found.state !== "signed in")
      throw new Error("the browser did not keep the sign-in: allow cookies for this site");
    setVisitor(found);
    otherTabs.postMessage("signed in");
  }

  function signOut(): void {
    localStorage.setItem(SIGNING_OUT, "");
    lookAgain();
  }

  return { visitor, signIn, signOut };
}
