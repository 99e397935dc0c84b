"use strict";
document.documentElement.classList.add("live");

document.getElementById("unfold").addEventListener("click", (event) => {
  const open = event.target.textContent.startsWith("Unfold");
  for (const details of document.querySelectorAll("details")) details.open = open;
  event.target.textContent = open ? "Fold everything" : "Unfold everything";
});

for (const button of document.querySelectorAll("button.save")) {
  button.addEventListener("click", () => {
    const svg = new XMLSerializer().serializeToString(button.previousElementSibling);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
    link.download = `${button.dataset.name}.svg`;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  });
}
