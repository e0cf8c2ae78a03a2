import { quietContext } from "../base/context.ts";
import { messageOf, UserError } from "../base/errors.ts";
import type { Broker } from "./broker.ts";
import { connect } from "./client/connect.ts";
import type { KafkaSettings } from "./settings.ts";

/** For a command, outside the daemon. Throws UserError. */
export async function withBroker<T>(settings: KafkaSettings, use: (broker: Broker) => Promise<T>): Promise<T> {
  const broker = connect(settings, quietContext());
  try {
    return await use(broker);
  } catch (error) {
    throw new UserError(`${settings.brokers.join(", ")}: ${messageOf(error)}`);
  } finally {
    await broker.close();
  }
}
