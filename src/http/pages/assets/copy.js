// Reveals the copy buttons, which would do nothing without a script.
for (const button of document.querySelectorAll("button[data-copy]")) {
  const source = document.getElementById(button.dataset.copy);
  const label = button.textContent;
  button.hidden = false;
  button.addEventListener("click", async () => {
    button.textContent = (await copy(source)) ? "Copied" : "Selected: now copy it";
    setTimeout(() => (button.textContent = label), 3000);
  });
}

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
