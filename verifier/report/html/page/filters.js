// The page reads in full without this. It adds the filters, and opens a finding that a link leads to.
/* global document, location, addEventListener, NodeFilter */

const texts = new Map();

/** Spaces keep the words of neighbouring elements apart. */
function textOf(row) {
  if (!texts.has(row)) {
    const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
    const parts = [];
    while (walker.nextNode()) parts.push(walker.currentNode.data);
    texts.set(row, parts.join(" ").toLowerCase());
  }
  return texts.get(row);
}

function applyFilters(bar) {
  const section = bar.closest("section");
  const chosen = [...bar.querySelectorAll("select")].filter(({ value }) => value);
  const words = bar.querySelector("input").value.toLowerCase().match(/\S+/g) ?? [];
  const rows = section.querySelectorAll("[data-party]");
  let shown = 0;
  for (const row of rows) {
    const fits =
      chosen.every(({ name, value }) => row.getAttribute(`data-${name}`) === value) &&
      words.every((word) => textOf(row).includes(word));
    row.classList.toggle("filtered", !fits);
    if (fits) shown++;
  }
  for (const batch of section.querySelectorAll(".batch")) {
    batch.classList.toggle("filtered", !batch.querySelector(":scope > :not(.filtered)"));
  }
  bar.querySelector("output").textContent = `${shown} of ${rows.length} shown`;
}

function reveal(hash) {
  const finding = document.getElementById(hash.slice(1));
  if (!finding?.matches(".finding")) return;
  if (finding.matches(".filtered")) {
    const bar = finding.closest("section").querySelector(".filters");
    for (const control of bar.querySelectorAll("select, input")) control.value = "";
    applyFilters(bar);
  }
  finding.open = true;
}

for (const bar of document.querySelectorAll(".filters")) {
  bar.hidden = false;
  bar.addEventListener("input", () => applyFilters(bar));
  // A browser may restore the controls' values when the reader comes back.
  addEventListener("pageshow", () => applyFilters(bar));
}
addEventListener("click", ({ target }) => reveal(target.closest("a")?.hash ?? ""));
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
