// Keeps what was typed and not yet saved. It is held in memory, so nothing is left in the browser's storage.
"use strict";

(() => {
  const FORMS = ".shell form[method=post]:not([data-preview], [data-selection], [hx-boost=false])";
  const UNKEPT = "button, fieldset, [type=hidden], [type=password], [type=file], [type=search], :not([name])";
  const drafts = new Map();
  let sent = null;

  const forms = () => [...document.querySelectorAll(FORMS)];
  const controls = (form) => [...form.elements].filter((control) => !control.matches(UNKEPT));
  const hidden = (form) => [...form.querySelectorAll("[type=hidden]:not([name=csrfmiddlewaretoken])")];
  const isBox = (control) => control.matches("[type=checkbox], [type=radio]");
  const nameOf = (control) => (isBox(control) ? `${control.name}=${control.value}` : control.name);
  const keyOf = (form) => [form.getAttribute("action") ?? location.pathname, controls(form)[0]?.name].join(" ");
  const typedIn = (control) => (isBox(control) ? control.checked : control.value);

  function servedIn(control) {
    if (control.options) return (control.querySelector("[selected]") ?? control.options[0])?.value ?? "";
    return isBox(control) ? control.defaultChecked : control.defaultValue;
  }

  function remember(form) {
    const edited = controls(form).filter((control) => typedIn(control) !== servedIn(control));
    const edits = new Map(edited.map((one) => [nameOf(one), { typed: typedIn(one), served: servedIn(one) }]));
    drafts.set(keyOf(form), { edits, shown: new Map(hidden(form).map((one) => [one.name, one.value])) });
  }

  function restore(form) {
    const draft = drafts.get(keyOf(form));
    const edited = controls(form).filter((control) => draft?.edits.has(nameOf(control)));
    // If someone has changed such a field since, the server must learn what this edit started from.
    if (edited.some((control) => draft.edits.get(nameOf(control)).served !== servedIn(control))) {
      for (const one of hidden(form)) one.value = draft.shown.get(one.name) ?? one.value;
    }
    for (const control of edited) control[isBox(control) ? "checked" : "value"] = draft.edits.get(nameOf(control)).typed;
    for (const control of edited) control.dispatchEvent(new Event("change", { bubbles: true }));
  }

  // A menu is soon chosen again, so only writing is worth a question.
  function hasUnsavedText(form) {
    const areas = [...form.querySelectorAll("textarea")];
    if (!areas.length || form.closest("dialog:not([open])") || form.matches(".htmx-request")) return false;
    const wasRefused = document.querySelector("main [role=alert]") && areas.some((area) => area.value);
    return wasRefused || drafts.get(keyOf(form))?.edits.size > 0;
  }

  document.addEventListener("input", ({ target }) => target.form?.matches(FORMS) && remember(target.form));

  document.addEventListener("htmx:beforeSwap", ({ detail: { requestConfig, shouldSwap } }) => {
    if (shouldSwap && requestConfig.elt.matches(FORMS)) sent = keyOf(requestConfig.elt);
  });

  function settle() {
    // After a refusal that led back to the page, the form is empty again and its text is wanted.
    if (document.querySelector(".toast.error")) drafts.get(sent)?.shown.clear();
    else drafts.delete(sent);
    sent = null;
    forms().forEach(restore);
  }
  document.addEventListener("htmx:afterSettle", ({ target }) => target === document.body && settle());
  document.addEventListener("htmx:historyRestore", settle);

  document.addEventListener("htmx:confirm", (event) => {
    const link = event.target;
    if (!link.matches("a")) return;
    const cancelled = link.matches(".button") && link.closest(FORMS);
    if (cancelled) return void drafts.delete(keyOf(cancelled));
    if (!forms().some(hasUnsavedText)) return;
    event.preventDefault();
    window.teamlore.ask("Leave this page? What you typed has not been saved.", "Leave", () => event.detail.issueRequest(true));
  });

  window.addEventListener("beforeunload", (event) => forms().some(hasUnsavedText) && event.preventDefault());
})();
