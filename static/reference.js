// Starts Swagger UI, in the reader's theme.
"use strict";

(() => {
  const root = document.documentElement;
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  const follow = () => root.classList.toggle("dark-mode", root.dataset.theme ? root.dataset.theme === "dark" : systemIsDark.matches);
  systemIsDark.addEventListener("change", follow);
  follow();

  const domNode = document.getElementById("reference");
  // Deep links would put a link inside each route's button, which screen readers cannot reach.
  SwaggerUIBundle({ domNode, url: domNode.dataset.schema, deepLinking: false, defaultModelsExpandDepth: -1, validatorUrl: null });
})();
