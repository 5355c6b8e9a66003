// Alerts, receivers and silences: selecting many, sending a form once, and coming back to its place.
{
  const PLACE = "seamwatch.place";
  const RESEND_AFTER_MS = 3000;
  const all = (selector) => [...document.querySelectorAll(selector)];

  // The message about a form is not to come back with a reload.
  const address = new URL(location);
  const isAfterForm = address.searchParams.has("done");
  if (isAfterForm) {
    address.searchParams.delete("done");
    history.replaceState(null, "", address);
  }
  document.addEventListener("click", (event) => {
    if (!event.target.matches("[data-dismiss]")) return;
    event.preventDefault();
    event.target.closest(".done").remove();
  });

  let sentAt = -Infinity;
  addEventListener("pageshow", () => (sentAt = -Infinity));
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (!form.matches(".triage, .silence")) return;
    const note = form.elements.note;
    if (event.submitter?.value === "note" && !note.value.trim()) {
      event.preventDefault();
      return note.focus();
    }
    if (event.timeStamp - sentAt < RESEND_AFTER_MS) return event.preventDefault();
    sentAt = event.timeStamp;
    if (form.matches(".triage")) remember(form);
  });

  const remember = (form) => {
    const place = form.closest("[data-place]");
    const index = all("[data-place]").indexOf(place);
    const note = form.elements.note?.value;
    const saved = { path: location.pathname, scrollY, id: place?.id, index, note };
    sessionStorage.setItem(PLACE, JSON.stringify(saved));
    // The fragment is for browsers without scripts, and would move the page.
    const back = form.elements.back;
    if (back) back.value = back.value.split("#")[0];
  };

  const saved = JSON.parse(sessionStorage.getItem(PLACE));
  if (saved?.path === location.pathname) {
    sessionStorage.removeItem(PLACE);
    const own = document.getElementById(saved.id);
    // The focus goes to the item and not to a button, so that a second Enter does nothing.
    const places = all("[data-place]");
    const place = own ?? places[Math.min(saved.index, places.length - 1)];
    place?.setAttribute("tabindex", "-1");
    place?.focus({ preventScroll: true });
    scrollTo(0, saved.scrollY);
    // The form was refused, as when its sender had been signed out.
    const note = own?.querySelector("[name=note]");
    if (note && saved.note && !isAfterForm) {
      note.value = saved.note;
      note.closest("details")?.setAttribute("open", "");
    }
  }

  const bulk = document.getElementById("bulk");
  if (bulk) {
    const boxes = all("[form=bulk]");
    const every = bulk.querySelector("[data-select-all]");
    const show = () => {
      const count = boxes.filter((box) => box.checked).length;
      every.checked = count === boxes.length;
      every.indeterminate = count > 0 && !every.checked;
      bulk.querySelector("[data-selected]").textContent = count ? `${count} selected · ` : "";
      bulk.querySelectorAll("button").forEach((button) => (button.disabled = !count));
    };
    every.parentElement.hidden = false;
    every.addEventListener("change", () => boxes.forEach((box) => (box.checked = every.checked)));
    document.addEventListener("change", show);
    addEventListener("pageshow", show);
    show();
  }
}
