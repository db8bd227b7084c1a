// The buttons that steer. All but those that resume ask first, in a dialog that names what they concern.

import { readTask, readTasks, steer } from "./api.js";
import { ask } from "./dialog.js";
import { byId, html, keyedChildren, setText } from "./dom.js";
import { clock } from "./format.js";
import { replayForm } from "./replay.js";
import { rescheduleForm } from "./reschedule.js";
import { hasOwnPause, isOutOfUse, pauseWords } from "./task.js";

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
/** Each has the `action` that is sent, and concerns a group if it is given one. */
const FLEET_ACTIONS = {
  pauseAll: { action: "pause", verb: "Pause", done: "is paused", form: pauseAllForm },
  resumeAll: { action: "resume", verb: "Resume", done: "is resumed" },
  drain: {
    action: "drain",
    verb: "Drain",
    subject: "this replica",
    done: "is draining",
    form: () => ({
      question: "It starts no further cluster run. Behind a load balancer, that is whichever replica gets the request.",
    }),
  },
  undrain: { action: "undrain", verb: "Undrain", subject: "this replica", done: "takes runs again" },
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

export const canSteer = (task, action) =>
  steerable && task.name !== "anonymous" && (!isOutOfUse(task) || appliesOutOfUse(task, action));

/** A task with no schedule can be run or given one, and one that has passed its end can be given a later one. */
function appliesOutOfUse({ state, schedule, settings, rescheduled, endedBy, keyOf }, action) {
  const isPastItsEnd = state === "finished" && schedule.includes(", until ") && (!keyOf || rescheduled);
  const hasNoSchedule = state === "disabled" && settings.enabled;
  const canReturn = !endedBy && (isPastItsEnd || hasNoSchedule);
  return canReturn && { run: hasNoSchedule, reschedule: true, reset: rescheduled }[action];
}

const capitalised = (word) => word[0].toUpperCase() + word.slice(1);

/** A button that does not apply just now is disabled, so the others stay in place. Pause turns into Resume. */
export function drawButtons(parent, task, wanted) {
  const slots = wanted.filter((action) => canSteer(task, action) && (!task.keyed || action === "pause"));
  const actions = slots.map((action) => (action === "pause" && hasOwnPause(task) ? "resume" : action));
  keyedChildren(parent, slots, () => html("button", { type: "button" })).forEach((button, index) => {
    button.disabled = !(ACTIONS[actions[index]].offered?.(task) ?? true);
    Object.assign(button.dataset, { action: actions[index], task: task.name });
    setText(button, capitalised(actions[index]));
    button.ariaLabel = `${button.textContent} ${task.name}`;
  });
}

const subjectOf = (action, group) => FLEET_ACTIONS[action].subject ?? (group ? `group ${group}` : "everything");

export function fleetButton(action, group = "") {
  const words = `${FLEET_ACTIONS[action].verb} ${subjectOf(action, group)}`;
  const data = { "data-action": action, "data-group": group, "data-name": words };
  return steerable && html("button", { type: "button", "aria-label": words, ...data }, words);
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
      await (choice.task ? act(choice) : actOnMany(choice)).catch((failure) =>
        toast(`That was not done. ${failure.message}`, "bad"),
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

async function actOnMany({ action: name, group }) {
  const { action, verb, subject, done, form } = FLEET_ACTIONS[name];
  const send = async (fields) => {
    const { replicas } = await steer(null, { action, group: group || undefined, ...fields });
    const replica = subject && replicas?.find(({ self }) => self);
    toast(`${replica ? `Replica ${replica.name}` : capitalised(subjectOf(name, group))} ${done}.`, "good");
  };
  return form ? ask({ title: `${verb} ${subjectOf(name, group)}?`, verb, send, ...form(group) }) : send({});
}

function pauseForm({ name, keyed }) {
  const question = `${keyed ? "None of its keys runs" : "It does not run"} until it is resumed. A run in progress goes on.`;
  return pausing(question, async () => {
    const task = await readTask(name);
    return hasOwnPause(task) && (task.paused ?? {});
  });
}

function pauseAllForm(group) {
  const which = group ? "None of its tasks" : "No cluster task on any replica, and no other task on this one,";
  return pausing(`${which} runs until it is resumed. Runs in progress go on.`, async () => {
    const { paused, groups } = await readTasks({ size: 1 });
    return group ? groups.find(({ name }) => name === group)?.paused : paused;
  });
}

/** Someone else may have paused the same meanwhile. Their pause is replaced only once it has been shown. */
function pausing(question, readPause) {
  let shown;
  return {
    question,
    fields: "pause-fields",
    async request({ reason, until, fires, confirm }) {
      const paused = await readPause();
      if (paused && JSON.stringify(paused) !== shown) {
        shown = JSON.stringify(paused);
        setText(confirm, "Replace that pause");
        throw new Error(`Someone was quicker. ${pauseWords({ paused }, now)} Replace that pause with yours?`);
      }
      return { reason: reason.value.trim() || undefined, until: until.value || undefined, fires: fires.value };
    },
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
