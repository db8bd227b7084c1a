// The reader's place lives after the # of the address, so it outlasts a reload and can be linked to.

/** Returns those of `task`, `keysOf`, `search`, `page`, `range` and `to` that are set. */
export const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Returns the address of this place with some changes. An empty value removes its key. */
export function linkTo(changes) {
  const entries = Object.entries({ ...place(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(entries).toString().replaceAll("%3A", ":")}`;
}

export const taskLink = (name) => linkTo({ task: name });

export const keysLink = (name) => linkTo({ keysOf: name, task: "", search: "", page: "" });

export const go = (changes) => location.assign(linkTo(changes));

/** Moves with no step for the Back button, as when typing. */
export const amend = (changes) => location.replace(linkTo(changes));
