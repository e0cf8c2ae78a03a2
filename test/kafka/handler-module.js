/** Runs whatever the current test has left. Not an export, since the test and the product may each load a copy. */
export default function handler(event, call) {
  return globalThis.handleKafkaEvent(event, call);
}
