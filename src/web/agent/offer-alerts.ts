// An agent works in Siebel, with this page out of sight. Browsers offer notifications only on https and localhost.
import { useEffect } from "preact/hooks";

/** Call it from a click. */
export function askToNotify(): void {
  if ("Notification" in window && Notification.permission === "default") void Notification.requestPermission();
}

/** It leaves out the subject, since the system keeps notifications and may show them on a locked screen. */
export function useOfferAlert(queue: string, title: string | undefined): void {
  useEffect(() => {
    if (!title || document.hasFocus() || !("Notification" in window) || Notification.permission !== "granted")
      return undefined;
    const alert = new Notification(title, { body: `Queue: ${queue}`, requireInteraction: true });
    alert.addEventListener("click", () => window.focus());
    return () => alert.close();
  }, [queue, title]);
}
