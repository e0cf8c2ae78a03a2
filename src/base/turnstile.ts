/**
 * Lets so many actions begin in one turn of the event loop, and the rest in later turns, in order. Work that never
 * waits for I/O would otherwise keep every socket waiting until all of it is done.
 */
export class Turnstile {
  readonly #perTurn: number;
  readonly #waiting: (() => void)[] = [];
  #passed = 0;

  constructor(perTurn: number) {
    this.#perTurn = perTurn;
  }

  pass<T>(action: () => Promise<T>): Promise<T> {
    if (this.#passed === this.#perTurn) return new Promise<void>((resolve) => this.#waiting.push(resolve)).then(action);
    this.#count();
    return action();
  }

  #count(): void {
    if (this.#passed++ === 0) setImmediate(() => this.#nextTurn());
  }

  #nextTurn(): void {
    this.#passed = 0;
    for (const letIn of this.#waiting.splice(0, this.#perTurn)) {
      this.#count();
      letIn();
    }
  }
}
