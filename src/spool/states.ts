/** An event's state is its file's extension. */
export const STATES = [
  "evt",
  "xevt",
  "waiting",
  "error",
  "paused",
  "retry.evt",
  "retry.xevt",
  "crash",
  "failed",
  "hold",
] as const;
export type State = (typeof STATES)[number];

const QUEUED: State[] = ["evt", "retry.evt"];
const AFTER_RUNNING: State[] = ["waiting", "error", "paused", "hold"];

/** Every rename that evtspool itself makes. An administrator may make any other. */
const MOVES: Record<State, State[]> = {
  /** Ready to run. The worker takes it when its group has its turn and its destination is up. */
  evt: ["xevt", "hold"],
  /** Running. The worker moves it on when its steps end; found at start, it gets a strike. */
  xevt: [...AFTER_RUNNING, ...QUEUED],
  /** Holds no worker. An outcome, a removal, room at the router or its time wakes it. */
  waiting: [...QUEUED, "hold"],
  /** A step failed. The worker requeues it after a backoff, or gives up on a file that stays unreadable. */
  error: [...QUEUED, "failed", "hold"],
  /** Its destination went down. The worker requeues it after a backoff or when the destination answers. */
  paused: [...QUEUED, "hold"],
  /** Has a strike. The worker runs it first, and alone. */
  "retry.evt": ["retry.xevt", "evt", "hold"],
  /** Running alone. Found at start, it is to blame. */
  "retry.xevt": [...AFTER_RUNNING, ...QUEUED, "crash"],
  /** Parked: only an administrator or a removal moves these on. */
  crash: ["evt", "hold"],
  failed: ["evt", "hold"],
  hold: ["evt"],
};

export const canMove = (from: State, to: State): boolean => MOVES[from].includes(to);
export const isQueued = (state: State): boolean => state === "evt" || state === "retry.evt";
export const isRunning = (state: State): boolean => state === "xevt" || state === "retry.xevt";
export const isParked = (state: State): boolean => state === "crash" || state === "failed" || state === "hold";
