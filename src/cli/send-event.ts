import { Option, type Command } from "commander";
import { BadInput, UserError } from "../base/errors.ts";
import { readInput } from "./shared/input.ts";

type SendOptions = { config?: string; wait?: true; dryRun?: true; json?: true };

async function sendEvent(spool: string, file: string, options: SendOptions): Promise<void> {
  const { decodeText, printable } = await import("../base/text.ts");
  const { LARGEST_PAYLOAD } = await import("../kafka/json.ts");
  const { toMessage } = await import("../kafka/send-event.ts");
  const { layoutOf } = await import("../kafka/write-payload.ts");
  const { loadConfig } = await import("../config.ts");
  const { kafka } = await loadConfig(options.config);
  if (!kafka && (options.wait ?? (options.config && !options.dryRun))) {
    throw new UserError("There is no Kafka to send to. Give --config FILE, with kafka.brokers in it.");
  }

  let message;
  try {
    message = toMessage(decodeText(await readInput(file, LARGEST_PAYLOAD)), layoutOf(kafka));
  } catch (error) {
    throw error instanceof BadInput ? new UserError(`The property set cannot be sent: ${error.message}.`) : error;
  }
  const { id, topic, partitions, key, value } = message;
  const show = (text: string, result: object) => console.log(printable(options.json ? JSON.stringify(result) : text));

  if (options.dryRun) return show(value, { topic, partitions, key, payload: JSON.parse(value) });
  if (options.wait && kafka) {
    const { withBroker } = await import("../kafka/check.ts");
    const { partition, offset } = await withBroker(kafka, (broker) => broker.send(message));
    return show(`Sent to ${topic}, partition ${partition}, offset ${offset}.`, { id, topic, partition, offset });
  }
  const { placeInSpool } = await import("../kafka/outbox-file.ts");
  const path = await placeInSpool(spool, message);
  show(`Queued for ${topic}: ${path}`, { id, topic, file: path });
}

export function addSendEvent(program: Command): void {
  program
    .command("send-event")
    .description("publish a Siebel property set to Kafka, as SendEvent does")
    .argument("<spool>", "the spool's folder; its daemon sends the event, now or when it next runs")
    .argument("[file]", "the property set, in Siebel's notation or as JSON; - is standard input", "-")
    .option("--config <file>", "a YAML config, for the payload structure and the brokers")
    .addOption(new Option("--wait", "send it now, past the spool, and wait for the broker").conflicts("dryRun"))
    .option("--dry-run", "print the payload and send nothing")
    .option("--json", "print the result as JSON")
    .addHelpText(
      "after",
      `
Example:
  evtspool send-event /var/spool/evtspool --config /etc/evtspool.yaml <<'END'
  { p["topic"] = "ContactEvent"; p["BusinessObjName"] = "Contact";
    { p["BusinessCompName"] = "Contact"; { p["Id"] = "1-58DME"; p["Last Name"] = "Example"; } } }
  END`,
    )
    .action(sendEvent);
}
