// The palette and the menu of filters: a field whose options come from the server. See cotton/picker.html.
"use strict";

(() => {
  const CHOSEN = "[aria-selected=true]";
  // Enter was pressed before the options for what was typed had come.
  let isWaiting = false;

  const textOf = (picker) => picker.querySelector("[name=find]");
  const fieldOf = (picker) => picker.querySelector("[name=field]");
  const optionsOf = (picker) => [...picker.querySelectorAll("a[role=option]")];

  function begin(picker, { field = "", label = "" } = {}) {
    const text = textOf(picker);
    isWaiting = false;
    fieldOf(picker).value = field;
    Object.assign(picker.querySelector(".badge"), { textContent: label, hidden: !field });
    Object.assign(text, { value: "", placeholder: field ? "Type to narrow" : text.dataset.placeholder });
    picker.querySelector("[role=listbox]").replaceChildren();
    text.removeAttribute("aria-activedescendant");
    text.focus();
    htmx.trigger(text.parentElement, "ask");
  }

  function highlight(picker, option) {
    for (const one of optionsOf(picker)) one.setAttribute("aria-selected", one === option);
    if (option) textOf(picker).setAttribute("aria-activedescendant", option.id);
    option?.scrollIntoView({ block: "nearest" });
  }

  function isCurrent(picker) {
    const answer = picker.querySelector("[data-asked]")?.dataset;
    return answer?.asked === textOf(picker).value && answer.for === fieldOf(picker).value;
  }

  function choose(picker) {
    isWaiting = !isCurrent(picker);
    if (!isWaiting) picker.querySelector(CHOSEN)?.click();
  }

  document.addEventListener("click", ({ target }) => {
    const opener = target.closest?.("[data-open], .picker [data-field]");
    const picker = opener?.closest(".picker") ?? document.getElementById(opener?.dataset.open);
    if (picker?.matches(".picker")) begin(picker, opener.dataset);
  });

  document.addEventListener("htmx:afterSettle", ({ target }) => {
    const picker = target.closest?.(".picker");
    if (!picker) return;
    highlight(picker, optionsOf(picker)[0]);
    if (isWaiting) choose(picker);
  });

  document.addEventListener("mousemove", ({ target }) => {
    const option = target.closest?.(".picker a[role=option]");
    if (option) highlight(option.closest(".picker"), option);
  });

  document.addEventListener("keydown", (event) => {
    const picker = event.target.closest?.(".picker[open]");
    if (event.key === "k" && (event.ctrlKey || event.metaKey) && document.getElementById("palette")) {
      event.preventDefault();
      return picker ? picker.close() : document.querySelector("[data-open=palette]").click();
    }
    if (!picker || event.target !== textOf(picker) || event.isComposing) return;
    const options = optionsOf(picker);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) highlight(picker, options.at((options.findIndex((one) => one.matches(CHOSEN)) + step) % options.length));
    else if (event.key === "Enter") choose(picker);
    else if (event.key === "Backspace" && fieldOf(picker).value && !event.target.value && !event.repeat) begin(picker);
    else return;
    event.preventDefault();
  });
})();
