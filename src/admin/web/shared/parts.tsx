import type { ComponentChildren } from "preact";

export function Banner({ tone, children }: { tone: "warning" | "danger"; children: ComponentChildren }) {
  return (
    <p class={`banner ${tone}`} role="alert">
      {children}
    </p>
  );
}

type ButtonProps = { onPress: () => void; primary?: boolean; disabled?: boolean; children: ComponentChildren };

/** It ignores the second half of a double click, which could land on whatever has taken the first button's place. */
export function Button({ onPress, primary, disabled, children }: ButtonProps) {
  return (
    <button
      type="button"
      class={primary ? "button primary" : "button"}
      disabled={disabled}
      onClick={(event) => event.detail <= 1 && onPress()}
    >
      {children}
    </button>
  );
}
