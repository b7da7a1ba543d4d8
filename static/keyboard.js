// Single-key shortcuts. A control names its key with data-key, and lists with data-rows take j, k and x.
"use strict";

(() => {
  const TYPING = "textarea, select, input:not([type=checkbox], [type=radio])";

  function moveAmongRows(step) {
    const links = [...document.querySelectorAll("[data-rows] a.item-title")];
    const row = document.activeElement.closest(".item");
    links[Math.max(links.findIndex((link) => row?.contains(link)) + step, 0)]?.focus();
  }

  function whileTyping(event) {
    const field = event.target;
    const submits = event.ctrlKey || event.metaKey || field.matches("dialog select");
    // In a dialog's search both lead on to what was found: nothing is decided before that has been seen.
    const found = document.getElementById(field.dataset.chooses);
    if (found && ["Enter", "ArrowDown"].includes(event.key)) return () => found.querySelector("input")?.focus();
    if (event.key === "Escape" && field.dataset.key && !field.closest("dialog")) return () => field.blur();
    if (event.key === "Enter" && submits) return () => field.form?.requestSubmit();
    if (event.key === "ArrowDown" && field.type === "search") return () => moveAmongRows(1);
  }

  function actionFor(event) {
    if (event.target.matches(TYPING)) return whileTyping(event);
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    const menu = document.querySelector(".menu[open]");
    if (menu && event.key === "Escape") return () => (menu.open = false);
    if (document.querySelector("[data-rows]")) {
      if (event.key === "j" || event.key === "k") return () => moveAmongRows(event.key === "j" ? 1 : -1);
      if (event.key === "x") return () => event.target.closest(".item")?.querySelector("[name=chosen], [data-row-key=x]")?.click();
    }
    // A held or doubled key must not decide on an item that nobody has seen yet.
    if (event.repeat || document.querySelector("form.htmx-request:not([role=search]), a.htmx-request")) return;
    const control = [...document.querySelectorAll("[data-key]")].find(
      (candidate) => candidate.dataset.key === event.key && candidate.checkVisibility(),
    );
    if (control) return () => (control.matches(TYPING) ? (control.focus(), control.select()) : control.click());
  }

  document.addEventListener("keydown", (event) => {
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
})();
