// The copy buttons. The stylesheet hides them where scripts are off.
document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button[data-copy]");
  if (!button) return;
  const isCopied = await copy(document.getElementById(button.dataset.copy));
  button.textContent = isCopied ? "Copied" : "Selected: now copy it";
  setTimeout(() => (button.textContent = "Copy"), 3000);
});

async function copy(source) {
  try {
    await navigator.clipboard.writeText(source.textContent);
    return true;
  } catch {
    // Over plain HTTP, only loopback has a clipboard API.
    getSelection().selectAllChildren(source);
    return document.execCommand("copy");
  }
}
