// Making and finding elements. Strings only ever become text nodes.

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no element "${id}"`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean>} attributes
 * @param {...(Node | string)} children
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * Replaces the children of `parent`, however many there are.
 * @param {Element} parent
 * @param {Iterable<Node>} children
 */
export function fill(parent, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) fragment.append(child);
  parent.replaceChildren(fragment);
}

/**
 * @param {() => void} action
 * @param {Record<string, string | number | boolean>} attributes
 * @param {...(Node | string)} children
 */
export function button(action, attributes, ...children) {
  const made = element("button", { type: "button", ...attributes }, ...children);
  made.addEventListener("click", action);
  return made;
}

/** @param {string} device a device's label */
export function pill(device) {
  return device ? element("span", { class: "pill", "data-device": device }, device) : "–";
}

/**
 * Fills `group` with buttons of which one is pressed. The keyboard's focus stays in the group.
 * @param {HTMLElement} group
 * @param {string[]} labels
 * @param {number} chosen
 * @param {(index: number) => void} choose
 */
export function showChoice(group, labels, chosen, choose) {
  const focused = group.contains(document.activeElement);
  const buttons = labels.map((label, index) =>
    button(() => choose(index), { "aria-pressed": index === chosen }, label),
  );
  group.querySelectorAll("button").forEach((old) => old.remove());
  group.append(...buttons);
  if (focused) buttons[chosen]?.focus();
}
