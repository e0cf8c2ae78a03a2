export type KafkaHealth = {
  brokers: "up" | "down";
  /** Why they are down, or why consuming is paused. */
  cause?: string;
  /** Messages that are not yet in the spool. */
  lag: { topic: string; partition: number; messages: number }[];
};
