/** A message of the server's, in which names stand between backticks. */
export function Sentence({ text }: { text: string }) {
  const parts = text.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase()).split(/`([^`\n]+)`/);
  return <>{parts.map((part, index) => (index % 2 ? <code class="name">{part}</code> : part))}</>;
}
