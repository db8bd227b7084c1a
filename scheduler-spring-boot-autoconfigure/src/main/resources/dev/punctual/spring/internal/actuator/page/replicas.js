// A replica's name is too long for a short run, so each gets two letters. They follow from the name alone, and so are
// the same on every replica's page.

import { byId, html, setChildren } from "./dom.js";

export function lettersOf(replica) {
  const hash = [...replica].reduce((value, letter) => (value * 31 + letter.codePointAt(0)) % (26 * 26), 0);
  return String.fromCharCode(65 + (hash % 26), 65 + Math.floor(hash / 26));
}

export function drawReplicas(marks) {
  const replicas = [...new Set(marks.map((mark) => mark.replica).filter(Boolean))].sort();
  const entries = replicas.map((replica) => html("span", {}, html("b", {}, lettersOf(replica)), replica));
  byId("replicas").hidden = replicas.length === 0;
  setChildren(byId("replicas"), "Replicas", ...entries);
}
