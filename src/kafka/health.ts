import type { Offsets } from "./broker.ts";

export type KafkaHealth = {
  brokers: "up" | "down";
  /** Why they are down, or why consuming is paused. */
  cause?: string;
  /** Messages that are not yet in the spool. */
  lag: { topic: string; partition: number; messages: number }[];
};

/** Messages that were deleted unread count until their gap has been reported. */
export const lagOf = (offsets: Offsets[]): KafkaHealth["lag"] =>
  offsets.map(({ topic, partition, start, end, committed = start }) => ({
    topic,
    partition,
    messages: Number(end - (committed > end ? start : committed)),
  }));
