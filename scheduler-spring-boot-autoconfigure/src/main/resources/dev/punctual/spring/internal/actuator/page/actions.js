// The buttons that steer a task. All but Resume ask first, in a dialog that names the task.

import { readTask, steer } from "./api.js";
import { ask } from "./dialog.js";
import { byId, html, keyedChildren, setText } from "./dom.js";
import { clock } from "./format.js";
import { replayForm } from "./replay.js";
import { rescheduleForm } from "./reschedule.js";
import { isOutOfUse, isPaused } from "./task.js";

const TOAST_TIME = 6000;

/** `form` returns what the dialog needs: a `question`, and perhaps `fields` and a function that gives the `request`. */
const ACTIONS = {
  pause: { done: "is paused", form: pauseForm },
  resume: { done: "is resumed" },
  run: {
    done: "will run as soon as it can",
    form: () => ({ question: "It runs once, outside its schedule. A run cannot be taken back." }),
  },
  interrupt: { done: "was told to stop", offered: (task) => Boolean(task.running), form: interruptForm },
  replay: { done: "will replay those fires", form: replayForm },
  reschedule: { done: "has its new schedule", offered: (task) => !task.watched, form: rescheduleForm },
  reset: {
    done: "is back on its declared schedule",
    offered: (task) => task.rescheduled,
    form: (task) => ({ question: `It goes back to its declared schedule, and ${task.schedule} is forgotten.` }),
  },
};
export const ALL_ACTIONS = Object.keys(ACTIONS).filter((action) => action !== "resume");

let steerable = false;
let tasks = [];
let now;
let isBusy = false;
let toastTimer;

export function setSteerable(reading, time) {
  // In a frame, another site could lay its own picture over the buttons.
  steerable = reading.writable && window.top === window.self;
  [tasks, now] = [reading.tasks, time];
  document.body.classList.toggle("steerable", steerable);
  byId("read-only").hidden = reading.writable;
}

export const canSteer = (task) => steerable && task.name !== "anonymous" && !task.keyed && !isOutOfUse(task);

const capitalised = (word) => word[0].toUpperCase() + word.slice(1);

/** A button that does not apply just now is disabled, so the others stay in place. Pause turns into Resume. */
export function drawButtons(parent, task, wanted) {
  const slots = canSteer(task) ? wanted : [];
  const actions = slots.map((action) => (action === "pause" && isPaused(task) ? "resume" : action));
  keyedChildren(parent, slots, () => html("button", { type: "button" })).forEach((button, index) => {
    button.disabled = !(ACTIONS[actions[index]].offered?.(task) ?? true);
    Object.assign(button.dataset, { action: actions[index], task: task.name });
    setText(button, capitalised(actions[index]));
    button.ariaLabel = `${button.textContent} ${task.name}`;
  });
}

/** Calls back after each write, whether or not it was taken. */
export function onSteer(callback) {
  // The second click of a double click lands on whatever the first has put there.
  const ignoreRepeat = (event) => {
    if (event.detail > 1 && event.target.closest("[data-action], dialog button, a")) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  document.addEventListener("click", ignoreRepeat, true);
  document.addEventListener("click", async ({ target }) => {
    const choice = { ...target.closest("[data-action]")?.dataset };
    if (choice.action && !isBusy) {
      isBusy = true;
      await act(choice).catch((failure) =>
        toast(`Could not ${choice.action} ${choice.task}. ${failure.message}`, "bad"),
      );
      isBusy = false;
      callback();
    }
  });
}

async function act(choice) {
  const { action, task: name } = choice;
  const { form, done } = ACTIONS[action];
  const send = async (fields) => {
    const { running } = await steer(name, { action, ...fields });
    toast(`${name} ${done}.${running && action === "pause" ? " The run in progress goes on." : ""}`, "good");
  };
  if (!form) {
    return send({});
  }
  const task = tasks.find((shown) => shown.name === name) ?? (await readTask(name));
  return ask({ title: `${capitalised(action)} ${name}?`, verb: capitalised(action), send, ...form(task, now, choice) });
}

function pauseForm() {
  return {
    question: "Its fires are skipped until it is resumed. A run in progress goes on.",
    fields: "pause-fields",
    request: ({ reason, until }) => ({ reason: reason.value.trim() || undefined, until: until.value || undefined }),
  };
}

function interruptForm({ name, running }, time) {
  return {
    question: `The run that started at ${clock(Date.parse(running.start), time)} ends as a failure, and is not retried.`,
    async request() {
      if ((await readTask(name)).running?.start !== running.start) {
        throw new Error("That run has ended meanwhile, so nothing was interrupted.");
      }
    },
  };
}

function toast(text, tone) {
  const element = byId("toast");
  element.dataset.tone = tone;
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), TOAST_TIME);
}
