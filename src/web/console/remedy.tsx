/** Text in backticks, or a command that ends the sentence. */
const COMMAND = /`([^`]+)`|(evtspool \w+ <spool>.*)$/;

/** The daemon's advice, with its commands set as code. */
export function Remedy({ text }: { text: string }) {
  return <>{text.split(COMMAND).map((part, index) => part && (index % 3 === 0 ? part : <code>{part}</code>))}</>;
}
