// What a stored message carries, in JSON or in its topic's Avro.
import { BadInput } from "../base/errors.ts";
import { readAvro } from "./avro/read.ts";
import { avroFor, type AvroSettings } from "./avro/settings.ts";
import type { SiebelEvent } from "./event.ts";
import { OPENS_AS_JSON } from "./json.ts";
import { bytesOf, type Message } from "./message.ts";
import { readObject, readPayload } from "./read-payload.ts";
import type { TopicSettings } from "./settings.ts";

const ADDRESS = /^[\w.+'-]+@[\w-]+(\.[\w-]+)+$/;
const LONGEST_LOCAL_PART = 64;

/** JSON in `value` came before the topic had a schema, or is how someone has mended the message. */
function avroOf(message: Message, topic: TopicSettings | undefined): AvroSettings | undefined {
  return topic && !OPENS_AS_JSON.test(message.value ?? "") ? avroFor(topic.avro, message) : undefined;
}

/** Throws BadInput. */
export function eventOf(message: Message, topic: TopicSettings | undefined): SiebelEvent {
  const avro = avroOf(message, topic);
  return avro ? readObject(readAvro(bytesOf(message), avro)) : readPayload(bytesOf(message));
}

/** In Avro a string follows its length, and the next length follows it. Either can look like one more letter. */
function withAddressesApart(bytes: string): string {
  let [text, done] = ["", 0];
  for (let at = bytes.indexOf("@"); at >= 0; at = bytes.indexOf("@", at + 1)) {
    for (let start = at - 1; start > Math.max(done, at - LONGEST_LOCAL_PART - 1) && bytes[start] !== "@"; start--) {
      const end = start + bytes.charCodeAt(start - 1) / 2;
      if (end <= at || !Number.isInteger(end) || end > bytes.length || !ADDRESS.test(bytes.slice(start, end))) continue;
      text += `${bytes.slice(done, start - 1)} ${bytes.slice(start, end)} `;
      done = end;
    }
  }
  return text + bytes.slice(done);
}

/** Texts in which to look for a customer, the likeliest first. A message that cannot be read has them too. */
export function readingsOf(message: Message, topic: TopicSettings | undefined): string[] {
  const avro = avroOf(message, topic);
  try {
    if (avro) return [JSON.stringify(readAvro(bytesOf(message), avro))];
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
  }
  const text = message.value ?? bytesOf(message).toString("latin1");
  const readings = OPENS_AS_JSON.test(text) ? [text] : [withAddressesApart(text), text];
  // Bytes that are not UTF-8 have an address in one byte a letter, or in two.
  return readings.map((each) => each.replaceAll("\0", ""));
}
