import type { ComponentChildren } from "preact";

/** What a dry run found. Without `confirm` there is nothing to do. */
export type Preview = { body: ComponentChildren; confirm?: { label: string; run: () => Promise<Report> } };
export type Report = { text: string; warning?: boolean };

/** An action that is shown before it is carried out. */
export type Plan = { title: string; destructive?: boolean; preview(): Promise<Preview> };
