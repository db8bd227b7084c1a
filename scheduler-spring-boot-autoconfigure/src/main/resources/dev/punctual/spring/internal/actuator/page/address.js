// The reader's place lives after the # of the address, so it outlasts a reload and can be linked to.

const KEYS = ["task", "keysOf", "search", "page", "range", "to", "runs", "runsPage"];

/** The form, and a few tries at the password. */
const LOGIN_PAGES = 5;

/** Returns those of the keys that are set. */
export const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Returns the address of this place with some changes. An empty value removes its key. */
export function linkTo(changes) {
  const entries = Object.entries({ ...place(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(entries).toString().replaceAll("%3A", ":")}`;
}

export const taskLink = (name) => linkTo({ task: name, runs: "", runsPage: "" });

export const keysLink = (name) => linkTo({ keysOf: name, task: "", search: "", page: "" });

export const go = (changes) => location.assign(linkTo(changes));

/** Moves with no step for the Back button, as when typing. */
export const amend = (changes) => location.replace(linkTo(changes));

/**
 * A login form drops what follows the #, but keeps a query. So a place may be given as a query too, and one that was
 * dropped is looked for in the address of the form, if the browser tells that.
 */
function recoverPlace() {
  const earlier = window.navigation?.entries().slice(0, navigation.currentEntry?.index ?? 0) ?? [];
  const addresses = earlier.slice(-LOGIN_PAGES).map((entry) => new URL(entry.url ?? location.href));
  const sinceThisPage = addresses.slice(addresses.findLastIndex(({ pathname }) => pathname === location.pathname) + 1);
  const hasJustArrived = performance.getEntriesByType("navigation")[0]?.redirectCount > 0;
  const dropped = hasJustArrived ? sinceThisPage.map(({ hash }) => hash).reverse() : [];
  const given = [location.hash, location.search, ...dropped]
    .map((text) => [...new URLSearchParams(text.slice(1))].filter(([key]) => KEYS.includes(key)))
    .find((entries) => entries.length > 0);
  if (given && !location.hash) {
    history.replaceState(null, "", location.pathname + linkTo(Object.fromEntries(given)));
  }
}

recoverPlace();
