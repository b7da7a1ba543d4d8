// Live pages, and moving tickets by dragging or by key. Both only press the card's own buttons.
"use strict";

(() => {
  const STEPS = { h: "previousElementSibling", l: "nextElementSibling" };
  let dragged = null;

  function move(card, lane) {
    card.querySelector(`button[value="${lane?.dataset.state}"]`)?.click();
  }

  function highlight(lane) {
    for (const one of document.querySelectorAll(".lane")) one.classList.toggle("target", one === lane);
  }

  // A poll must not take away what someone is in the middle of.
  function unlessBusy(event) {
    const isBusy = document.hidden || dragged || document.querySelector("#live .menu[open]");
    if (isBusy && event.detail.requestConfig.elt.matches("[data-poll]")) event.preventDefault();
  }
  document.addEventListener("htmx:beforeRequest", unlessBusy);
  document.addEventListener("htmx:beforeSwap", unlessBusy);

  document.addEventListener("keydown", (event) => {
    const card = event.target.closest?.(".ticket");
    if (!card || !STEPS[event.key] || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    move(card, card.closest(".lane")[STEPS[event.key]]);
  });

  document.addEventListener("dragstart", (event) => {
    dragged = event.target.closest?.(".ticket") ?? null;
    if (dragged) event.dataTransfer.setData("text/plain", dragged.querySelector("a").href);
  });

  document.addEventListener("dragover", (event) => {
    if (!dragged) return;
    const lane = event.target.closest?.(".lane");
    highlight(lane);
    if (lane) event.preventDefault();
  });

  function endDrag() {
    dragged = null;
    highlight(null);
  }

  document.addEventListener("dragend", endDrag);
  document.addEventListener("drop", (event) => {
    if (!dragged) return;
    event.preventDefault();
    move(dragged, event.target.closest(".lane"));
    endDrag();
  });
})();
