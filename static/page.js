// What pages do beyond htmx. Listeners sit on the document, so they outlive swapped content.
"use strict";

(() => {
  const TOAST_SECONDS = 8;

  function remember(name, value) {
    document.cookie = `teamlore_${name}=${encodeURIComponent(value)}; path=/; max-age=31536000; samesite=lax`;
  }

  function on(type, selector, handle) {
    document.addEventListener(type, (event) => {
      const target = event.target.closest?.(selector);
      if (target) handle(target, event);
    });
  }

  function complain(text, signIn) {
    const toast = Object.assign(document.createElement("div"), { className: "toast error", textContent: text });
    toast.dataset.dismiss = "";
    document.getElementById("toasts").replaceChildren(toast);
    if (!signIn) return void setTimeout(() => toast.remove(), TOAST_SECONDS * 1000);
    toast.append(Object.assign(document.createElement("a"), { className: "button small", href: signIn, target: "_blank", textContent: "Sign in" }));
  }

  async function copy(text) {
    // The clipboard's API exists only on https and localhost.
    if (navigator.clipboard) return navigator.clipboard.writeText(text);
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill, { once: true });
    document.execCommand("copy");
  }

  // The question's first sentence is the heading, and the button that was pressed names the answer.
  function ask(question, answer, goOn) {
    const dialog = document.getElementById("confirm-template").content.firstElementChild.cloneNode(true);
    const [, heading, consequence] = question.match(/^(.*?(?:\?|$))\s*(.*)$/s);
    dialog.querySelector("h2").textContent = heading;
    Object.assign(dialog.querySelector("p"), { textContent: consequence, hidden: !consequence });
    dialog.querySelector(".danger").textContent = answer;
    dialog.addEventListener("close", () => {
      dialog.remove();
      if (dialog.returnValue) goOn();
    });
    document.body.appendChild(dialog).showModal();
  }

  function settle() {
    for (const toast of document.querySelectorAll(".toast:not(.lasting, .error)")) {
      setTimeout(() => toast.remove(), TOAST_SECONDS * 1000);
    }
  }

  window.teamlore = { ask };
  remember("zone", Intl.DateTimeFormat().resolvedOptions().timeZone);
  settle();

  // One dialog can serve many rows: data-fill-NAME gives the value of its field NAME.
  on("click", "[data-open]", (button) => {
    const dialog = document.getElementById(button.dataset.open);
    for (const field of dialog.querySelectorAll("[name]")) {
      if (button.hasAttribute(`data-fill-${field.name}`)) field.value = button.getAttribute(`data-fill-${field.name}`);
    }
    dialog.showModal();
    dialog.querySelector("input[autofocus]")?.select();
  });
  on("click", "[data-close]", (button) => button.closest("dialog").close());
  on("click", "[data-dismiss]", (button) => button.closest(".toast").remove());
  on("change", "[data-reveals]", (select) => (select.nextElementSibling.hidden = false));

  on("click", "[data-copy]", async (button) => {
    await copy(button.previousElementSibling.textContent);
    const label = button.lastElementChild;
    label.dataset.usual ??= label.textContent;
    label.textContent = "Copied";
    setTimeout(() => (label.textContent = label.dataset.usual), 2000);
  });

  on("click", "[data-theme-toggle]", () => {
    const root = document.documentElement;
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = isDark ? "light" : "dark";
    remember("theme", root.dataset.theme);
  });

  on("htmx:configRequest", "[data-tidy-query]", (form, { detail: { formData } }) => {
    for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  });

  // Signing in again in another tab changes the token, and this page's forms must still work.
  document.addEventListener("htmx:configRequest", ({ detail: { formData } }) => {
    const token = document.cookie.match(/(?:^|; )teamlore_csrf=(\w+)/)?.[1];
    if (token && formData.has("csrfmiddlewaretoken")) formData.set("csrfmiddlewaretoken", token);
  });

  document.addEventListener("click", (event) => {
    for (const menu of document.querySelectorAll(".menu[open]")) if (!menu.contains(event.target)) menu.open = false;
  });

  document.addEventListener("htmx:afterSettle", ({ target }) => {
    if (target !== document.body) return;
    settle();
    // A swapped page starts where a loaded one would, for keyboards and screen readers.
    // A control that the new page has too keeps the focus.
    if (document.activeElement.matches("[data-row-key], [data-keeps-focus]")) return;
    const start = document.querySelector("main [autofocus]:not(dialog *)") ?? document.getElementById("main");
    start.focus({ preventScroll: true });
  });

  on("htmx:confirm", "form[hx-confirm]", (form, event) => {
    if (event.target !== form) return;
    event.preventDefault();
    const { question, triggeringEvent, issueRequest } = event.detail;
    const button = triggeringEvent.submitter ?? form.querySelector("button");
    ask(question, button.textContent.trim(), () => issueRequest(true));
  });

  // Going back to a page that is now closed, such as after signing out. Loading it leads to the right one.
  document.addEventListener("htmx:historyCacheMissLoadError", () => location.reload());

  document.addEventListener("allauth.error", ({ detail: { exception } }) => {
    const isAddress = /^[\d.]+$|:/.test(location.hostname);
    if (isAddress && /^(127\.|\[::1)/.test(location.hostname)) complain(`Browsers allow no passkeys at an IP address. Open ${location.origin.replace(location.hostname, "localhost")} instead.`);
    else if (isAddress || !isSecureContext) complain("Browsers allow passkeys only at a host name, with https.");
    else complain(exception.name === "NotAllowedError" ? "No passkey was used. Try again, or choose another way." : "The passkey did not work. Try again, or choose another way.");
  });

  on("htmx:afterRequest", "[data-poll]", (poll, { detail }) => {
    document.querySelector(".pulse")?.parentElement.classList.toggle("away", !detail.successful);
  });

  document.addEventListener("htmx:sendError", ({ target }) => {
    if (!target.matches("[hx-trigger^=every], [data-background]")) complain("Teamlore cannot be reached. Nothing was saved.");
  });

  document.addEventListener("htmx:responseError", ({ target, detail: { xhr } }) => {
    if (target.matches("[data-poll]") && document.querySelector(".pulse")) return;
    const isExplained = xhr.getResponseHeader("Content-Type") === "application/json";
    const answer = isExplained ? JSON.parse(xhr.responseText) : {};
    complain(answer.detail ?? `That failed (${xhr.status}). Reload the page and try again.`, answer.sign_in);
  });
})();
