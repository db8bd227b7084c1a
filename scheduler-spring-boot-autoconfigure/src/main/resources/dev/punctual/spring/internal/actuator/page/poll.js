// Asks again and again, one request at a time, and not at all while the page is out of sight.

/** The pause is at least this many times the answer's delay, so a struggling application is asked less. */
const RESTRAINT = 4;

/**
 * Returns a function that asks at once, and discards the answer to any earlier question. A callback may return a
 * pause to use in place of the interval.
 */
export function poll(interval, ask, onAnswer, onFailure) {
  let latest = 0;
  let timer;

  async function askNow() {
    clearTimeout(timer);
    const question = ++latest;
    const asked = performance.now();
    const outcome = await ask().then(
      (answer) => () => onAnswer(answer),
      (failure) => () => onFailure(failure),
    );
    if (question === latest) {
      const pause = Math.min(Math.max(interval, RESTRAINT * (performance.now() - asked)), 10 * interval);
      timer = setTimeout(askIfSeen, pause);
      const sooner = outcome();
      if (sooner && question === latest) {
        clearTimeout(timer);
        timer = setTimeout(askIfSeen, sooner);
      }
    }
  }

  const askIfSeen = () => document.hidden || askNow();
  document.addEventListener("visibilitychange", askIfSeen);
  askNow();
  return askNow;
}
