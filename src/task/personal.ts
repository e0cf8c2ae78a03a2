// What in a task is about the customer.
import { withoutAddresses, withoutTexts } from "../base/redact.ts";
import { mailboxesIn } from "./addresses.ts";
import { readable } from "./mail-text.ts";
import { TASK_FIELDS, type Task } from "./task.ts";

/** Siebel puts a mail's display names into the first two, and a site may put anything into any. */
const FREE_FIELDS = TASK_FIELDS.filter((field) => /^(TypeSpecific|Value)/.test(field));

const wordsOf = (name: string) => name.match(/[\p{L}\p{M}]+/gu) ?? [];

/** A short message without what it quotes of these versions of a task, which may be unchecked, and without any address. */
export function withoutCustomer(message: string, ...tasks: (Partial<Task> | undefined)[]): string {
  const texts = (...fields: (keyof Task)[]) =>
    tasks.flatMap((task) => fields.map((field) => task?.[field])).filter((text) => typeof text === "string");
  const spelt = (...fields: (keyof Task)[]) => texts(...fields).flatMap((text) => [text, readable(text)]);
  const mailboxes = texts("Sender").flatMap(mailboxesIn);
  const names = [...texts("Sender"), ...texts("TypeSpecific1")].map((text) => readable(text).replace(/\S*@\S*/g, ""));
  const localParts = mailboxes.map(({ address }) => address.slice(0, address.indexOf("@")));
  return withoutTexts(withoutAddresses(message), {
    subject: spelt("Subject"),
    sender: [...spelt("Sender"), ...localParts, ...names.flatMap(wordsOf)],
    value: spelt(...FREE_FIELDS),
  });
}
