// Keeps a page that has a `[data-refresh]` notice up to date, and its reader where they were.
{
  const EVERY_MS = 15_000;
  const PATIENCE_MS = 10_000;
  const CONTROLS = "a[href], button, input, select, summary, [tabindex]";
  const main = document.querySelector("main");
  const notice = () => main.querySelector("[data-refresh]");
  let served = main.innerHTML;

  let pointedAt = -Infinity;
  addEventListener("pointermove", () => (pointedAt = performance.now()));
  const isAiming = () =>
    performance.now() - pointedAt < EVERY_MS && main.querySelector("button:hover");
  const isEdited = (field) => field.value !== field.defaultValue;

  // Nothing may move under a pointer that is about to press it, or take away what was typed.
  const isInUse = () =>
    isAiming() ||
    [...main.querySelectorAll("input:not([type=checkbox])")].some(isEdited) ||
    main.querySelector("input:checked") ||
    !getSelection().isCollapsed;

  // What tells a control from the others in the next version of the page.
  const identity = (control) =>
    JSON.stringify([
      control.closest("section")?.id,
      control.tagName,
      control.getAttribute("href") ?? control.getAttribute("aria-label") ?? control.textContent,
      control.closest("li, tr")?.querySelector("a")?.getAttribute("href"),
    ]);
  const controls = () => [...main.querySelectorAll(CONTROLS)];

  const replace = (fresh) => {
    const top = (control) => control.getBoundingClientRect().top;
    const inSight = controls().filter((control) => control.offsetParent && top(control) >= 0);
    const places = inSight.map((control) => [identity(control), top(control)]);
    const focused = main.contains(document.activeElement) && identity(document.activeElement);
    const opened = [...main.querySelectorAll("details[open] > summary")].map(identity);
    const isAtTop = scrollY === 0;

    // The message about a form may hold its undo.
    main.replaceChildren(...fresh.childNodes, ...main.querySelectorAll(".done"));

    const now = new Map(controls().map((control) => [identity(control), control]));
    for (const summary of opened) now.get(summary)?.parentElement.setAttribute("open", "");
    now.get(focused)?.focus({ preventScroll: true });
    const [anchor, offset] = places.find(([name]) => now.has(name)) ?? [];
    if (anchor && !isAtTop) scrollBy(0, top(now.get(anchor)) - offset);
  };

  const refresh = async () => {
    if (document.hidden) return;
    try {
      const reply = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
      if (!reply.ok) throw new Error(reply.statusText);
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      const fresh = page.querySelector("main");
      notice().hidden = true;
      document.title = page.title;
      if (fresh.innerHTML === served || isInUse()) return;
      served = fresh.innerHTML;
      replace(fresh);
    } catch {
      // A page that has stopped must not pass for a quiet day.
      notice().hidden = false;
    }
  };

  if (notice()) {
    setInterval(refresh, EVERY_MS);
    document.addEventListener("visibilitychange", refresh);
  }
}
