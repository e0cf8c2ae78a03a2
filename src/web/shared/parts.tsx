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
  /** For a screen reader, where the text alone does not say what it acts on. */
  label?: string;
  children: ComponentChildren;
};

/** It ignores the second half of a double click, which could land on whatever has taken the first button's place. */
export function Button({ onPress, disabled, label, children, ...looks }: ButtonProps) {
  const classes = Object.entries(looks).flatMap(([name, on]) => (on ? [name] : []));
  return (
    <button
      type="button"
      class={["button", ...classes].join(" ")}
      aria-label={label}
      disabled={disabled}
      onClick={(event) => event.detail <= 1 && onPress()}
    >
      {children}
    </button>
  );
}

/** Text in backticks, or a command that ends the sentence. */
const COMMAND = /`([^`]+)`|(evtspool \w+ <spool>.*)$/;

/** The daemon's advice, with its commands set as code. */
export function Remedy({ text }: { text: string }) {
  return <>{text.split(COMMAND).map((part, index) => part && (index % 3 === 0 ? part : <code>{part}</code>))}</>;
}
