for (const explorer of document.querySelectorAll(".explorer")) {
  const stops = JSON.parse(explorer.dataset.stops);
  const slider = explorer.querySelector("input");
  const fill = (selector, texts) =>
    explorer.querySelectorAll(selector).forEach((cell, at) => (cell.textContent = texts[at]));
  const show = () => {
    const [alpha, at, totals, rows] = stops[slider.value];
    fill(".alpha", [alpha]);
    fill(".totals dd", totals);
    fill(".rate", rows.map((row) => row[0]));
    fill(".change", rows.map((row) => row[1]));
    explorer.style.setProperty("--at", at);
    slider.setAttribute("aria-valuetext", `alpha ${alpha}`);
  };
  slider.addEventListener("input", show);
  explorer.querySelector(".slide").hidden = false;
  show();
}
