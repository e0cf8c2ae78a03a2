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

/** Every rename that evtspool itself makes. An administrator may make any other. */
export const MOVES: Record<State, State[]> = {
  /** Ready to run. The scheduler starts it when its destination admits it. */
  evt: ["xevt", "waiting", "error", "hold"],
  /** Running. The scheduler moves it on when its steps end. It gets a strike if the daemon or its thread dies. */
  xevt: ["evt", "waiting", "error", "paused", "retry.evt", "hold"],
  /** Holds nothing. An outcome, a removal, capacity at the router or its time moves it on. */
  waiting: ["evt", "xevt", "error", "paused", "retry.evt", "retry.xevt", "hold"],
  /** A step failed. The scheduler requeues it after a backoff, or gives up on a file that stays unreadable. */
  error: ["evt", "retry.evt", "failed", "hold"],
  /** Its destination went down. The scheduler requeues it after a backoff or when the destination answers. */
  paused: ["evt", "retry.evt", "hold"],
  /** A suspect: it has one strike. evtspool's own calls for it are made under this name. */
  "retry.evt": ["retry.xevt", "waiting", "error", "paused", "hold"],
  /** The one suspect whose site code runs now. It is to blame if the daemon or its thread dies. */
  "retry.xevt": ["retry.evt", "error", "paused", "crash", "hold"],
  /** Parked: only an administrator or a removal moves these on. */
  crash: ["evt", "hold"],
  failed: ["evt", "hold"],
  hold: ["evt"],
};

export const canMove = (from: State, to: State): boolean => MOVES[from].includes(to);
export const isQueued = (state: State): boolean => state === "evt" || state === "retry.evt";
export const isRunning = (state: State): boolean => state === "xevt" || state === "retry.xevt";
export const isParked = (state: State): boolean => state === "crash" || state === "failed" || state === "hold";
