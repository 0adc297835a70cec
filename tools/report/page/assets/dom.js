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
  // By default, Safari's Tab key stops only at buttons that ask for it.
  const made = element("button", { type: "button", tabindex: 0, ...attributes }, ...children);
  made.addEventListener("click", action);
  return made;
}

/**
 * `text`, with what stands between backticks set as code.
 * @param {string} text
 */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? element("code", {}, part) : part));
}

/**
 * A list of terms, without those that have nothing to say.
 * @param {[string, (Node | string)[]][]} fields
 */
export function fieldList(fields) {
  const said = fields.filter(([, content]) => content.some(Boolean));
  return element(
    "dl",
    { class: "fields" },
    ...said.flatMap(([term, content]) => [element("dt", {}, term), element("dd", {}, ...content)]),
  );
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
