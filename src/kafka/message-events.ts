// What a message does: decide, by mapping or handler, and then hand a NewTask or a RemoveTask to the inbox.
import { BadInput } from "../base/errors.ts";
import type { Entry } from "../spool/catalog.ts";
import { Unreadable, type EventFile } from "../spool/event-file.ts";
import { encodeKey, TASK } from "../spool/names.ts";
import { DISK } from "../spool/reserve.ts";
import { isFinal } from "../task/status.ts";
import { readMediaUrl, readTask, type Task } from "../task/task.ts";
import { LOCAL_STEP, type EventType, type Need, type Next, type StepCall } from "../scheduler/event-type.ts";
import type { SiteModule } from "../scheduler/thread/messages.ts";
import type { Inbox } from "../workflow/inbox.ts";
import type { Parts } from "../workflow/parts.ts";
import { QUERY } from "../workflow/statuses.ts";
import type { SiebelEvent } from "./event.ts";
import { withoutValues, type HandlerCall } from "./handler.ts";
import { actionOf, mediaUrlOf, recordOf } from "./mapping.ts";
import { overtakes, type Memory } from "./memory.ts";
import { labelOf, readMessage, type Message, type MessageFact } from "./message.ts";
import { eventOf } from "./payload.ts";
import { handlerOf, type TopicSettings } from "./settings.ts";

/** A new task needs space above the reserve. */
const STORE: Need = { destination: DISK, internal: true };

export type MessageParts = {
  parts: Parts;
  inbox: Inbox;
  topics: TopicSettings[];
  memory: Memory;
  sending: Pick<HandlerCall, "queueEvent" | "sendEvent">;
};

type Decided = Extract<MessageFact, { fact: "decided" }>;
type MessageChoice = Omit<Decided, "fact" | "after">;

/** A task's error quotes a field's value, if at all, in double quotes. */
const unquoted = (error: BadInput) => error.message.replace(/^(\w+) ".*" /s, "$1 ");

function orUnreadable<T>(what: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof BadInput ? new Unreadable(`${what}: ${unquoted(error)}`) : error;
  }
}

const newTask = (task: Task): MessageChoice => ({ action: "NewTask", mediaUrl: task.MediaURL, task });

export class MessageEvents implements EventType {
  readonly #given: MessageParts;

  constructor(given: MessageParts) {
    this.#given = given;
  }

  next(entry: Entry, { header, facts }: EventFile): Next {
    const message = readMessage(header);
    const decided = (facts as MessageFact[]).findLast((each) => each.fact === "decided");
    const handed = (facts as MessageFact[]).findLast((each) => each.fact === "handed");
    if (!decided) return this.#decide(message);
    if (decided.action && !handed) {
      const run = async ({ record }: StepCall) => {
        const taken = await this.#handIn(entry, message, decided);
        await record<MessageFact>({ fact: "handed", ...(!taken && { superseded: true }) });
      };
      return { type: "step", name: decided.action, need: decided.action === "NewTask" ? STORE : LOCAL_STEP, run };
    }
    return { type: "done", result: handed?.superseded ? "superseded" : (decided.action ?? "handled") };
  }

  interruptedStep(_entry: Entry, { header, facts }: EventFile): string | undefined {
    const topic = this.#topicNamed(header.topic);
    return facts.some(({ fact }) => fact === "decided") ? undefined : topic && handlerOf(topic)?.role;
  }

  scrub(text: string, { header }: EventFile): string {
    try {
      return withoutValues(text, eventOf(readMessage(header), this.#topicNamed(header.topic)));
    } catch {
      // No handler has seen it, and our own errors quote no value.
      return text;
    }
  }

  finishing({ header, facts }: EventFile): void {
    this.#given.memory.add(header, facts);
  }

  #topicNamed(name: unknown): TopicSettings | undefined {
    return this.#given.topics.find((topic) => topic.name === name);
  }

  #decide(message: Message): Next {
    const { spool, timeStyle } = this.#given.parts;
    const topic = this.#topicNamed(message.topic);
    if (!topic) throw new Unreadable(`the topic ${message.topic} is no longer among kafka.topics`);
    const event = orUnreadable("the message cannot be read", () => eventOf(message, topic));
    const step = (name: string, need: Need, decide: (call: StepCall) => Promise<MessageChoice>): Next => ({
      type: "step",
      name,
      need,
      async run(call) {
        const decision = await decide(call);
        // After a power cut, this line is what shows that the inbox may have been called.
        const sync = decision.action !== undefined;
        await call.record<MessageFact>({ fact: "decided", ...decision, after: spool.newId() }, { sync });
      },
    });

    const handler = handlerOf(topic);
    if (handler) {
      const need = { destination: handler.role, siteCode: true, ownDeadline: true };
      return step(handler.role, need, (call) => this.#runHandler(handler, event, message, call));
    }
    const mediaUrl = orUnreadable("the message names no task", () => mediaUrlOf(event, topic));
    if (actionOf(event, topic) === "RemoveTask") {
      return step("map", LOCAL_STEP, async () => ({ action: "RemoveTask", mediaUrl }));
    }
    if (event.idOnly) return step("QueryTaskById", QUERY, (call) => this.#complete(mediaUrl, call));
    const task = orUnreadable("the topic's fields give no task", () => readTask(recordOf(event, topic), timeStyle));
    return step("map", LOCAL_STEP, async () => newTask(task));
  }

  async #runHandler(
    handler: SiteModule,
    event: SiebelEvent,
    message: Message,
    { signal, alone }: StepCall,
  ): Promise<MessageChoice> {
    const { parts, sending } = this.#given;
    const call = { name: handler.role, signal, alone, extras: { message }, callbacks: sending };
    const returned = await parts.siteCode.run(handler, event, call);
    try {
      return returned ? newTask(readTask(returned, parts.timeStyle)) : {};
    } catch (error) {
      throw error instanceof BadInput ? new Error(`it returned a bad task: ${unquoted(error)}`) : error;
    }
  }

  async #complete(mediaUrl: string, { signal }: StepCall): Promise<MessageChoice> {
    const { siebel, timeStyle } = this.#given.parts;
    const record = await siebel.queryById(mediaUrl, { signal });
    // Siebel may publish before it commits. This is tried again for a while, and holds up no later message.
    if (!record) throw new Unreadable("the message holds only an id, and Siebel has no task with that id");
    const task = orUnreadable("Siebel's record is no task", () => readTask(record, timeStyle));
    return { ...newTask(task), ...(!isFinal(task.MCA_RouteStatus) && { checked: true }) };
  }

  /** False if it would undo a later request. */
  async #handIn(entry: Entry, message: Message, decided: Decided): Promise<boolean> {
    const { parts, inbox, memory } = this.#given;
    const { catalog, history, firstId } = parts.spool;
    const mediaUrl = orUnreadable("its decision is damaged", () => readMediaUrl({ MediaURL: decided.mediaUrl }));
    const last = await memory.lastRequest(mediaUrl);
    const key = encodeKey(TASK, mediaUrl);
    const taskIds = [history.latest(key), ...catalog.byKey(key)].flatMap((each) => each?.id ?? []);
    const source = `kafka ${labelOf(message)}`;
    if (last && overtakes(last, message) && last.action !== decided.action) return false;
    // A task file that an earlier run made after this decision is its own result, or that of a later request.
    if (taskIds.some((id) => id > decided.after && id < firstId)) return true;
    if (decided.action === "RemoveTask") await inbox.remove(mediaUrl, { source });
    else {
      // A topic can hold days of messages, and another host may have served them, so Siebel is asked first. Not so
      // for a task that the spool knows: the 03 of a removal just before this must not end it.
      const followsRemoval = last?.action === "RemoveTask";
      const known = taskIds.length > 0 && (followsRemoval || !entry.unverified);
      const task = orUnreadable("its decision is damaged", () => readTask(decided.task, parts.timeStyle));
      await inbox.accept(task, { source, stale: !known && !(decided.checked && !entry.unverified) });
    }
    return true;
  }
}
