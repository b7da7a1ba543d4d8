// What is selected in a list. It outlasts turning the page, and goes with each form marked data-selection.
"use strict";

(() => {
  const ticks = new Map();
  let listKey = null;
  // What stands for all that matched when that was chosen.
  let everything = null;
  let lastClicked = null;
  let wasSent = false;

  const list = () => document.querySelector("[data-list]");
  const boxes = () => [...document.querySelectorAll("[data-list] [name=chosen]")];
  const idOf = (box) => box.value.split(":")[0];
  const tick = (box, isOn) => (isOn ? ticks.set(idOf(box), box.value) : ticks.delete(idOf(box)));

  function clear() {
    ticks.clear();
    everything = null;
  }

  function show() {
    if (!list()) return;
    for (const box of boxes()) box.checked = everything ? !box.closest(".weak") : ticks.has(idOf(box));
    const count = everything?.count ?? ticks.size;
    const all = list().querySelector("[data-check-all]");
    const here = boxes().filter((box) => box.checked).length;
    if (all) Object.assign(all, { checked: here === boxes().length, indeterminate: count > 0 && here < boxes().length });
    list().classList.toggle("has-choice", count > 0);
    list().classList.toggle("has-everything", count >= Number(list().dataset.count));
    for (const place of document.querySelectorAll("[data-chosen]")) place.textContent = count.toLocaleString("en");
  }

  function settle({ target }) {
    if (target === document.body) {
      // After a refusal nothing has been done, and the selection is still wanted.
      if (wasSent && (everything || document.querySelector(".toast.success, #working"))) clear();
      wasSent = false;
    }
    if (list() && list().dataset.list !== listKey) clear();
    listKey = list()?.dataset.list ?? listKey;
    for (const box of boxes()) if (ticks.has(idOf(box))) tick(box, true);
    show();
  }

  document.addEventListener("click", (event) => {
    const control = event.target.closest?.("[data-list] :is([name=chosen], [data-check-all], [data-choose-everything], [data-choose-none])");
    if (!control) return;
    if (control.matches("[data-choose-everything]")) {
      everything = { count: Number(list().dataset.count), fields: new URLSearchParams(list().dataset.everything) };
    } else if (control.matches("[data-choose-none]") || (everything && control.matches("[data-check-all]"))) {
      clear();
    } else if (control.matches("[data-check-all]")) {
      for (const box of boxes()) tick(box, control.checked);
    } else {
      if (everything) clear(), boxes().forEach((box) => tick(box, box.checked));
      const ends = [control, event.shiftKey && lastClicked?.isConnected ? lastClicked : control].map((box) => boxes().indexOf(box));
      for (const box of boxes().slice(Math.min(...ends), Math.max(...ends) + 1)) tick(box, control.checked);
      lastClicked = control;
    }
    show();
  });

  document.addEventListener("formdata", ({ target, formData }) => {
    if (!target.matches("[data-selection]")) return;
    formData.delete("chosen");
    if (everything) for (const [name, value] of everything.fields) formData.set(name, value);
    else for (const value of ticks.values()) formData.append("chosen", value);
    wasSent = !target.matches("[data-download]");
  });

  document.addEventListener("submit", ({ target }) => target.matches("[data-download]") && target.closest("dialog").close());
  document.addEventListener("htmx:afterSettle", settle);
  document.addEventListener("htmx:historyRestore", settle);
  settle({});
})();
