// Names and messages reach the document through these functions alone, as text and never as markup.

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, value);
  }
  element.append(...children.filter(Boolean));
  return element;
}

/** Leaves equal text alone, so that a selection survives and a screen reader does not repeat it. */
export function setText(element, text) {
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

const shown = new WeakMap();

/** Replaces the children only if they differ, so that a selection survives. Focus stays on the same `data-name`. */
export function setChildren(parent, ...children) {
  const present = children.filter(Boolean);
  const look = JSON.stringify(present.map((child) => child.outerHTML ?? child));
  if (shown.get(parent) !== look) {
    shown.set(parent, look);
    const focused = parent.contains(document.activeElement) && document.activeElement.dataset.name;
    parent.replaceChildren(...present);
    const successor = [...parent.querySelectorAll("[data-name]")].find((child) => child.dataset.name === focused);
    successor?.focus({ preventScroll: true });
  }
}

/** Gives the parent one child for each name, in order. Children that stay are kept, and so is their focus. */
export function keyedChildren(parent, names, create) {
  const present = new Map([...parent.children].map((child) => [child.dataset.name, child]));
  const children = names.map((name) => present.get(name) ?? create(name));
  children.forEach((child, index) => (child.dataset.name = names[index]));
  if (children.length !== present.size || children.some((child, index) => parent.children[index] !== child)) {
    const focused = parent.contains(document.activeElement) ? document.activeElement : null;
    parent.replaceChildren(...children);
    focused?.focus({ preventScroll: true });
  }
  return children;
}
