// Offers people after an @ in a comment.
"use strict";

(() => {
  const TYPED = /(?<![\w/.@])@([^\s@]{0,40})$/;

  const menuOf = (area) => area.form.querySelector(".people");
  const typedIn = (area) => area.value.slice(0, area.selectionStart).match(TYPED)?.[1];

  function insert(area, handle) {
    area.setRangeText(`${handle} `, area.selectionStart - typedIn(area).length, area.selectionStart, "end");
    area.dispatchEvent(new Event("input", { bubbles: true }));
  }

  document.addEventListener("input", async ({ target: area }) => {
    if (!area.matches("[data-mentions]")) return;
    const typed = typedIn(area);
    if (typed === undefined) return menuOf(area).replaceChildren();
    const answer = await fetch(`${area.dataset.mentions}?find=${encodeURIComponent(typed)}`, { redirect: "error" }).catch(() => null);
    const options = answer?.ok ? await answer.text() : "";
    if (typedIn(area) === typed) menuOf(area).innerHTML = options.trim();
  });

  document.addEventListener("keydown", (event) => {
    const area = event.target;
    const chosen = area.matches?.("[data-mentions]") && menuOf(area).querySelector(".chosen");
    if (!chosen || event.ctrlKey || event.metaKey || event.isComposing) return;
    const next = { ArrowDown: chosen.nextElementSibling, ArrowUp: chosen.previousElementSibling }[event.key];
    if (typedIn(area) === undefined) return menuOf(area).replaceChildren();
    if (next !== undefined) [chosen, next ?? chosen].forEach((one) => one.classList.toggle("chosen"));
    else if (["Enter", "Tab"].includes(event.key)) insert(area, chosen.value);
    else if (event.key === "Escape") menuOf(area).replaceChildren();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }, true);

  // Before the field loses the focus, and with it the place of its cursor.
  document.addEventListener("mousedown", (event) => {
    const option = event.target.closest?.(".people button");
    const area = option?.form.querySelector("[data-mentions]");
    if (!area || typedIn(area) === undefined) return;
    event.preventDefault();
    insert(area, option.value);
  });
})();
