import { previewSync } from "../../sync/preview.ts";
import type { SnapshotResult } from "../../sync/snapshot.ts";
import { quietContext } from "../../base/context.ts";
import { counted, numberText } from "../../base/counts.ts";
import { messageOf, UserError } from "../../base/errors.ts";
import { createSiebel } from "../../siebel/client.ts";
import type { SiebelSettings } from "../../siebel/settings.ts";
import { LOGIN_REFUSED } from "../../siebel/siebel.ts";
import type { Catalog } from "../../spool/catalog.ts";
import type { Finding } from "../../routers/check.ts";
import { loginStore } from "../shared/login-store.ts";

const MOST_PROBLEMS_NAMED = 5;

/** Its failed logins count with those of the spool's daemon. */
export async function checkSiebel(
  settings: SiebelSettings,
  { root, catalog }: { root: string; catalog: Catalog },
): Promise<Finding & { takeover: SnapshotResult }> {
  const { url, username } = settings;
  if (url === undefined) throw new UserError("there is no Siebel to talk to: set siebel.url, or give --siebel-url");
  let uncounted = "";
  const store = loginStore(root, (cause) => (uncounted = `. This one could not be counted in the spool: ${cause}`));
  const siebel = createSiebel({ ...settings, url }, store, quietContext());
  try {
    const takeover = await previewSync({ siebel, catalog, timeStyle: settings });
    const { found, added, problems, paged = false } = takeover;
    const findings = [
      `${new URL(url).host} ${username ? `accepts the login of ${username}` : "answers"}`,
      `it has ${counted(found, "task")} at 00 or 01, and a start would take over ${numberText(added)}`,
      paged &&
        "a list has exactly 10 tasks and may be one page of more: if so, raise the page size of QueryTaskByStatus",
      problems.length > 0 &&
        `${problems.length} cannot be taken over (${problems.slice(0, MOST_PROBLEMS_NAMED).join("; ")})`,
    ];
    return { text: findings.filter(Boolean).join("; "), warning: paged || problems.length > 0, takeover };
  } catch (error) {
    const [, refusal] = new RegExp(`^(${LOGIN_REFUSED}: .*?)\\.? Calls are stopped`, "s").exec(messageOf(error)) ?? [];
    if (!refusal) throw error;
    throw new UserError(
      `${refusal}. Correct siebel.username and siebel.password before you check again: 10 failed logins lock the ` +
        `account. If it was mended in Siebel, first run: evtspool resume <spool> --destination siebel${uncounted}`,
    );
  } finally {
    await siebel.close();
  }
}
