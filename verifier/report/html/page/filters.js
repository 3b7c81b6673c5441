// The page reads in full without this. It adds the filters, and opens a finding that a link leads to.
/* global document, location, addEventListener */

const texts = new Map();

/** Spaces keep the words of neighbouring elements apart, except where a sentence runs through them. */
function wordsIn(node) {
  if (!node.matches) return node.data;
  const text = [...node.childNodes].map(wordsIn).join("");
  return node.matches("a, code, i, mark, strong") ? text : ` ${text} `;
}

/** A phrase may be pasted from a terminal, with its line breaks and backticks. */
function plain(text) {
  return text.replaceAll("`", "").replace(/\s+/g, " ").trim().toLowerCase();
}

function textOf(row) {
  if (!texts.has(row)) texts.set(row, plain(wordsIn(row)));
  return texts.get(row);
}

function applyFilters(bar) {
  const section = bar.closest("section");
  const chosen = [...bar.querySelectorAll("select")].filter(({ value }) => value);
  const phrase = plain(bar.querySelector("input").value).replace(/^"(.*)"$/, "$1");
  const rows = section.querySelectorAll("[data-party]");
  let shown = 0;
  for (const row of rows) {
    const fits =
      chosen.every(({ name, value }) => row.getAttribute(`data-${name}`) === value) &&
      (!phrase || textOf(row).includes(phrase));
    row.classList.toggle("filtered", !fits);
    if (fits) shown++;
  }
  for (const batch of section.querySelectorAll(".batch")) {
    batch.classList.toggle("filtered", !batch.querySelector(":scope > :not(.filtered)"));
  }
  bar.querySelector("output").textContent = `${shown} of ${rows.length} shown`;
}

/** A link may lead to a finding, to a part of one, or to a clause's row. */
function reveal(hash) {
  const row = document.getElementById(hash.slice(1))?.closest("[data-party]");
  if (!row) return;
  if (row.matches(".filtered")) {
    const bar = row.closest("section").querySelector(".filters");
    for (const control of bar.querySelectorAll("select, input")) control.value = "";
    applyFilters(bar);
  }
  row.open = true;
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
