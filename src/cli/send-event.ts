import { existsSync } from "node:fs";
import { Option, type Command } from "commander";
import { BadInput, UserError } from "../base/errors.ts";
import { decodeText } from "../base/text.ts";
import { loadConfig } from "../settings.ts";
import { checkFits } from "../kafka/avro/write.ts";
import { LARGEST_PAYLOAD } from "../kafka/json.ts";
import { placeInSpool } from "../kafka/outbox-file.ts";
import { toMessage } from "../kafka/send-event.ts";
import { layoutOf } from "../kafka/write-payload.ts";
import { ownPath } from "../spool/layout.ts";
import { readInput, spoolCommand, type UsualOptions } from "./shared/command.ts";
import { answer } from "./shared/output.ts";
import { becomeOwner } from "./shared/owner.ts";

type SendOptions = UsualOptions & { config?: string; wait?: true };

async function sendEvent(spool: string, file: string, options: SendOptions): Promise<void> {
  const { kafka } = await loadConfig(options.config);
  if (!kafka && (options.wait ?? (options.config && !options.dryRun))) {
    throw new UserError("There is no Kafka to send to. Give --config FILE, with kafka.brokers in it.");
  }

  let message;
  try {
    message = toMessage(decodeText(await readInput(file, LARGEST_PAYLOAD)), layoutOf(kafka));
    checkFits(kafka?.avro ?? [], message);
  } catch (error) {
    throw error instanceof BadInput ? new UserError(`The property set cannot be sent: ${error.message}.`) : error;
  }
  const { id, topic, partitions, key, value } = message;

  if (options.dryRun) return answer(options, { topic, partitions, key, payload: JSON.parse(value) }, () => [value]);
  if (options.wait && kafka) {
    const { withBroker } = await import("../kafka/with-broker.ts");
    const { partition, offset } = await withBroker(kafka, (broker) => broker.send(message));
    const text = `Sent to ${topic}, partition ${partition}, offset ${offset}.`;
    return answer(options, { id, topic, partition, offset }, () => [text]);
  }
  // `placeInSpool` refuses any other folder.
  if (existsSync(ownPath(spool))) becomeOwner(spool);
  const path = await placeInSpool(spool, message);
  answer(options, { id, topic, file: path }, () => [`Queued for ${topic}: ${path}`]);
}

const EXAMPLE = `evtspool send-event spool --config evtspool.yaml <<'END'
  { p["topic"] = "ContactEvent"; p["BusinessObjName"] = "Contact";
    { p["BusinessCompName"] = "Contact"; { p["Id"] = "1-58DME"; p["Last Name"] = "Example"; } } }
END`;

export function addSendEvent(program: Command): void {
  spoolCommand(program, {
    name: "send-event",
    description:
      "Publish a Siebel property set to Kafka, as SendEvent does. The daemon sends it, now or when it next runs.",
    examples: [EXAMPLE],
    changes: "outside the spool",
  })
    .argument("[file]", "the property set, in Siebel's notation or as JSON; - is standard input", "-")
    .option("--config <file>", "a YAML config, for the payload structure, the schemas and the brokers")
    .addOption(new Option("--wait", "send it now, past the spool, and wait for the broker").conflicts("dryRun"))
    .action(sendEvent);
}
