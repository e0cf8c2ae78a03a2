import type { ComponentChildren } from "preact";

export function Banner({ tone, children }: { tone: "warning" | "danger"; children: ComponentChildren }) {
  return (
    <p class={`banner ${tone}`} role="alert">
      {children}
    </p>
  );
}

type ButtonProps = {
  onPress: () => void;
  primary?: boolean;
  destructive?: boolean;
  small?: boolean;
  disabled?: boolean;
  /** It has just moved, so a click was meant for what was there before. Keys still work. */
  unsteady?: boolean;
  /** For a screen reader, where the text alone does not say what it acts on. */
  label?: string;
  children: ComponentChildren;
};

/** It ignores the second half of a double click, which could land on whatever has taken the first button's place. */
export function Button({ onPress, disabled, unsteady, label, children, ...looks }: ButtonProps) {
  const classes = Object.entries(looks).flatMap(([name, on]) => (on ? [name] : []));
  return (
    <button
      type="button"
      class={["button", ...classes].join(" ")}
      aria-label={label}
      disabled={disabled}
      aria-disabled={unsteady || undefined}
      onClick={({ detail: clicks }) => clicks <= (unsteady ? 0 : 1) && onPress()}
    >
      {children}
    </button>
  );
}

/** Text in backticks, or a command that ends the sentence. */
const COMMAND = /`([^`]+)`|(evtspool \w+ <spool>.*)$/;

/** For beside a button that does what the command in the last sentence does. */
export const withoutCommand = (text: string): string =>
  text.replace(/(?:^|(?<=\.) )[^.]*: evtspool \w+ <spool>.*$/, "");

/** The daemon's advice, with its commands set as code. */
export function Remedy({ text }: { text: string }) {
  return <>{text.split(COMMAND).map((part, index) => part && (index % 3 === 0 ? part : <code>{part}</code>))}</>;
}
