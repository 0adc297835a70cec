// The search of the op chart, over its ops, limits and hazards.

import { byId } from "./dom.js";

const search = /** @type {HTMLInputElement} */ (byId("search"));
// An entry is found by what shows of it, not by the rule that is folded away inside.
const entries = [...document.querySelectorAll(".entry")].map((entry) => {
  const parts = [...entry.querySelectorAll("td, p:not(details p)")];
  return {
    entry,
    text: parts
      .map((part) => part.textContent)
      .join(" ")
      .toLowerCase(),
  };
});

function filterEntries() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const { entry, text } of entries) {
    entry.toggleAttribute("hidden", !words.every((word) => text.includes(word)));
  }
  for (const section of document.querySelectorAll("section")) {
    section.hidden = !section.querySelector(".entry:not([hidden])");
  }
  byId("nothing").hidden = document.querySelector(".entry:not([hidden])") !== null;
}

search.addEventListener("input", () => {
  filterEntries();
  scrollTo(0, 0);
});
// A link must lead somewhere, even if the search hides its target.
document.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLAnchorElement)) return;
  if (!document.getElementById(decodeURIComponent(target.hash.slice(1)))?.closest("[hidden]"))
    return;
  search.value = "";
  filterEntries();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.focus();
});
