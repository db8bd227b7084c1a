// Long names that begin alike would all be cut to the same text. So what they share is left out instead.

const FITS = 24;
const START = 8;
const AROUND = 7;

/** Returns a function from each of the names to its text. */
export function shortNames(names) {
  return (name) => {
    const forks = names.filter((other) => other !== name).map((other) => sharedLength(name, other));
    const last = Math.max(...forks);
    if (name.length <= FITS || last <= START + AROUND + 1) {
      return name;
    }
    const isKept = (index) =>
      index < START || index > last || forks.some((fork) => fork >= START && index >= fork - AROUND && index <= fork + 1);
    return Array.from(name, (letter, index) => (isKept(index) ? letter : "…"))
      .join("")
      .replace(/\.?…+/g, "…");
  };
}

function sharedLength(one, other) {
  let length = 0;
  while (length < one.length && one[length] === other[length]) {
    length++;
  }
  return length;
}
