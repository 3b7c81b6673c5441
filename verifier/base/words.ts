/** The first few items, and a count in place of the rest. */
export function firstFew<Item>(items: readonly Item[], most: number): (Item | string)[] {
  return items.length <= most
    ? [...items]
    : [...items.slice(0, most - 1), `and ${items.length - most + 1} more`];
}

export function shortened(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}
