// Keeps the regions marked `data-live` up to date. Every page works without it.

const PERIOD_MS = 2000;

/**
 * Whether replacing `region` would take from the reader their focus, their selection or a list that they unfolded.
 * @param {Element} region
 */
function isInUse(region) {
  const selection = getSelection();
  const isSelected = selection?.isCollapsed === false && selection.containsNode(region, true);
  return isSelected || region.contains(document.activeElement) || region.querySelector("[open]") !== null;
}

async function refresh() {
  const response = await fetch(location.href, { redirect: "error" });
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const region of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(region.id);
    if (fresh && !isInUse(region) && !fresh.isEqualNode(region)) region.replaceWith(fresh);
  }
}

/** @param {HTMLElement} toggle */
async function follow(toggle) {
  let isOn = true;
  let isStale = false;
  const show = () => {
    toggle.ariaPressed = String(isOn);
    toggle.classList.toggle("stale", isOn && isStale);
    toggle.textContent = isOn ? (isStale ? "Not updating" : "Live") : "Paused";
  };
  toggle.hidden = false;
  toggle.addEventListener("click", () => {
    isOn = !isOn;
    show();
  });
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, PERIOD_MS));
    if (!isOn || document.hidden) continue;
    isStale = await refresh().then(
      () => false,
      () => true,
    );
    show();
  }
}

const toggle = document.getElementById("live");
if (toggle) follow(toggle);
