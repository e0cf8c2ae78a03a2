import { z } from "zod";
import { duration, secret } from "../config/values.ts";
import { clientTlsSettings } from "../http/client.ts";
import { listenerSettings } from "../http/listener.ts";

const HOST = String.raw`(\[[\da-f:.]+\]|[\w.%-]*)(:\d{1,5})?`;
/** Strict about where the password ends, since a part of it that passed for a host would show in errors. */
const URL_FORM = new RegExp(String.raw`^postgres(ql)?://([^/?#]*@)?${HOST}(,${HOST})*(/[^/?#@]*)?(\?[^#@]*)?$`, "i");
const URL_HELP =
  "write postgres://user:password@host1,host2:5432/database, with %2F, %3F and %23 for any /, ? and # in the password";

const name = z.string().trim().min(1).max(200);

export const clusterSettings = z.strictObject({
  url: secret
    .refine((url) => URL_FORM.test(url), URL_HELP)
    .describe("PostgreSQL's URL, with every host that may be the primary"),
  schema: z
    .string()
    .regex(/^[a-z_][a-z\d_]{0,49}$/, "use up to 50 small letters, digits and _")
    .default("evtspool")
    .describe(
      "The schema for evtspool's tables. Nodes with the same one are one cluster. A simulated run adds `_simulated`",
    ),
  tls: clientTlsSettings,
  name: name.optional().meta({ description: "This node's name", unset: "the machine's name and the spool's path" }),
  host: name.optional().meta({ description: "The address to listen on for the other nodes", unset: "`intake.host`" }),
  port: listenerSettings(0).port,
  advertise: name.optional().meta({
    description: "The name or address by which the other nodes reach this one",
    unset: "`cluster.host`, or the machine's name if that is every address",
  }),
  lease: duration
    .refine((ms) => ms >= 1000, "it must be 1s or longer")
    .prefault("5s")
    .describe("How long a leader may be silent before another node takes over"),
});
export type ClusterSettings = z.output<typeof clusterSettings>;
