// Keys, panels and the parts of a page that load later. The server draws everything else.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function showPanel(name) {
  for (const button of all("[data-panel]")) {
    const panel = document.getElementById(button.dataset.panel);
    panel.hidden = button.dataset.panel !== name;
    button.setAttribute("aria-expanded", !panel.hidden);
    if (panel.hidden) continue;
    const field = panel.querySelector("input, textarea");
    field.focus();
    if (field.matches("input")) field.select();
  }
}

function keyInField(event, field) {
  const panel = field.closest("[data-submit]");
  const sends = event.ctrlKey || event.metaKey || field.matches("input");
  if (event.key === "Enter" && panel && sends && !event.isComposing) {
    event.preventDefault();
    panel.querySelector(`button[value=${panel.dataset.submit}]`).click();
  }
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    showPanel(null);
    document.activeElement.blur();
    return;
  }
  if (event.target.matches("input, textarea, select")) return keyInField(event, event.target);
  // A key that is held down must not decide item after item.
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.key.startsWith("Arrow") && event.target.matches(".scroll, pre")) return;
  // A letter typed after leaving a field of an open panel must not decide the item, and lose what was typed.
  if (document.querySelector("[data-submit]:not([hidden])")) return;
  const target = all("[data-key]:not([hidden])").find((one) => one.dataset.key.split(" ").includes(event.key));
  if (!target) return;
  event.preventDefault();
  if (target.matches("input")) target.focus();
  else target.click();
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-panel], [data-open]");
  if (!button) return;
  if (button.dataset.panel) return showPanel(button.getAttribute("aria-expanded") === "true" ? null : button.dataset.panel);
  const folds = all(button.dataset.open);
  const open = folds.some((fold) => !fold.open);
  for (const fold of folds) fold.open = open;
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!("once" in form.dataset)) return;
  if (form.dataset.once === "sent") event.preventDefault();
  form.dataset.once = "sent";
});

// Empty filters are left out, so that the address stays short.
document.addEventListener("formdata", (event) => {
  if (!("tidy" in event.target.dataset)) return;
  for (const [name, value] of [...event.formData]) if (!value) event.formData.delete(name);
});

// A list chosen with the mouse applies at once. By keyboard, each arrow key would load the page.
let byPointer = false;
document.addEventListener("pointerdown", () => (byPointer = true));
document.addEventListener("keydown", () => (byPointer = false), true);
document.addEventListener("change", (event) => {
  if (byPointer && event.target.matches("[data-tidy] select")) event.target.form.requestSubmit();
});

// An item's page steps through the list from which it was opened. Each tab remembers its own.
function linkNeighbours() {
  const listed = all(".item-link").map((link) => link.href);
  if (listed.length) sessionStorage.list = JSON.stringify({ from: location.href, listed });
  const list = JSON.parse(sessionStorage.list ?? "null");
  const id = (address) => new URL(address).pathname + new URL(address).searchParams.get("id");
  const place = list ? list.listed.findIndex((address) => id(address) === id(location.href)) : -1;
  for (const link of place < 0 ? [] : all("[data-step]")) {
    const address = link.dataset.step === "list" ? list.from : list.listed[place + Number(link.dataset.step)];
    if (address) Object.assign(link, { href: address, hidden: false });
  }
}

async function load(part) {
  const response = await fetch(part.dataset.load).catch(() => null);
  if (!response?.ok) {
    part.textContent = "This part could not be loaded. Is the viewer still running?";
    return;
  }
  const html = await response.text();
  if (!part.contains(document.activeElement)) part.innerHTML = html;
  if (response.status === 202) setTimeout(load, 1000, part);
  else if (html.includes("data-again")) setTimeout(load, 2000, part);
}

addEventListener("pageshow", () => {
  for (const form of all("[data-once]")) form.dataset.once = "";
  all("[data-load]").forEach(load);
  linkNeighbours();
  const open = document.querySelector("[data-submit]:not([hidden])");
  if (open) showPanel(open.id);
});
