import { systemClock } from "../base/clock.ts";
import { messageOf, UserError } from "../base/errors.ts";
import { silentLog } from "../base/log.ts";
import { Notices } from "../base/notices.ts";
import type { Broker } from "./broker.ts";
import { connect } from "./client.ts";
import type { KafkaSettings } from "./settings.ts";

/** For a command, outside the daemon. Throws UserError. */
export async function withBroker<T>(settings: KafkaSettings, use: (broker: Broker) => Promise<T>): Promise<T> {
  const broker = connect(settings, { clock: systemClock, log: silentLog, notices: new Notices() });
  try {
    return await use(broker);
  } catch (error) {
    throw new UserError(`${settings.brokers.join(", ")}: ${messageOf(error)}`);
  } finally {
    await broker.close();
  }
}
