// The form for a new schedule. It can be sent only once the server has shown the fires that it would give.

import { readTask } from "./api.js";
import { byId, html, setText } from "./dom.js";
import { schedule, toSeconds, toWeekday, ZONE } from "./format.js";

const TYPING_PAUSE = 250;
const FIRES_SHOWN = 5;
const DATES = ["starts", "ends", "every", "skipTo"];
const EXAMPLES = { cron: "0 30 2 * * MON-FRI", fixedRate: "30s", fixedDelay: "5m" };

export function rescheduleForm(task) {
  return {
    question: "The new schedule starts no run by itself. Reset brings the declared one back.",
    fields: "reschedule-fields",
    prepare: (elements) => prepare(task, elements),
    request,
  };
}

function request(elements) {
  const { kind, value, zone } = elements;
  return {
    [kind.value]: value.value.trim(),
    zone: (kind.value === "cron" && zone.value.trim()) || undefined,
    ...Object.fromEntries(DATES.map((name) => [name, elements[name].value.trim() || undefined])),
  };
}

function prepare(task, elements) {
  const { kind, value, zone, confirm } = elements;
  const current = schedule(task.schedule);
  [kind.value, value.value, zone.value] = [current.field ?? "cron", current.value ?? "", current.zone ?? ""];
  let timer;
  let latest = 0;

  async function preview(question) {
    const answer = await readTask(task.name, request(elements)).catch((failure) => failure);
    if (question === latest && value.isConnected) {
      confirm.disabled = !answer.preview;
      drawPreview(answer.preview, answer.message);
    }
  }

  function change() {
    confirm.disabled = true;
    value.placeholder = EXAMPLES[kind.value];
    zone.parentElement.hidden = kind.value !== "cron";
    byId("preview").ariaBusy = true;
    clearTimeout(timer);
    timer = setTimeout(preview, TYPING_PAUSE, ++latest);
  }

  kind.addEventListener("change", () => {
    value.value = "";
    change();
  });
  [value, zone, ...DATES.map((name) => elements[name])].forEach((field) => field.addEventListener("input", change));
  change();
}

function drawPreview(preview, refusal = "") {
  const fires = (preview?.nextFires ?? []).slice(0, FIRES_SHOWN).map(Date.parse);
  const heading = fires.length > 0 ? `It would next fire, in ${ZONE}:` : "No coming fire is known for it.";
  byId("preview").ariaBusy = false;
  byId("preview").dataset.tone = refusal ? "bad" : "none";
  setText(byId("preview-title"), preview ? heading : refusal || "Type a schedule to see its next fires.");
  byId("preview-fires").replaceChildren(
    ...fires.map((time) => html("li", {}, `${toWeekday(time)}, ${toSeconds(time)}`)),
  );
}
