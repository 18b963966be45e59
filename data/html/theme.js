// Light or dark: the system's choice, until the reader makes one. A browser may refuse storage to
// a local file, or lose it on a reload, so the tab's history keeps the choice too.
"use strict";

{
  const KEY = "linefill-theme";
  const button = document.getElementById("theme");
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  let chosen = history.state?.theme;
  try { chosen = localStorage.getItem(KEY) ?? chosen; } catch { /* refused */ }
  const show = () => {
    const isDark = chosen ? chosen === "dark" : system.matches;
    root.dataset.theme = isDark ? "dark" : "light";
    button.textContent = isDark ? "Light theme" : "Dark theme";
  };
  show();
  system.addEventListener("change", show);
  button.addEventListener("click", () => {
    chosen = root.dataset.theme === "dark" ? "light" : "dark";
    history.replaceState({ theme: chosen }, "");
    try { localStorage.setItem(KEY, chosen); } catch { /* refused */ }
    show();
  });
}
