// Sorting, filtering and copying of each table. What is copied is what is shown, in its order.
for (const box of document.querySelectorAll(".table")) {
  const table = box.querySelector("table"), body = table.tBodies[0];
  const rows = [...body.rows], heads = [...table.querySelectorAll("th[scope]")];
  const pieces = JSON.parse(box.querySelector("script").textContent);
  const names = heads.filter(head => head.matches(".name")).length;
  const visible = () => [...body.rows].filter(row => !row.hidden);
  const text = cell => cell.firstChild.textContent;
  heads.forEach((head, n) => head.matches(".first") && rows.forEach(row => row.cells[n].classList.add("first")));

  // A click sorts up, the next down, and the third restores the order. Cells without a number come last.
  heads.forEach((head, n) => head.onclick = () => {
    const order = { null: "ascending", ascending: "descending" }[head.ariaSort] ?? null;
    const sign = order === "ascending" ? 1 : -1;
    const number = row => Number(row.cells[n].dataset.value ?? (text(row.cells[n]).replaceAll(",", "") || NaN));
    const compare = (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (
      number(a) - number(b) || text(a.cells[n]).localeCompare(text(b.cells[n]), "en", { numeric: true })
    );
    for (const other of heads) other.ariaSort = other === head ? order : null;
    table.classList.toggle("sorted", Boolean(order));
    body.append(...(order ? [...rows].sort(compare) : rows));
  });

  // A row stays if its names have every word. `weight=1` asks for that value in the column of that heading.
  box.querySelector("input")?.addEventListener("input", ({ target }) => {
    const words = target.value.toLowerCase().split(/\s+/).filter(Boolean);
    const has = (row, word) => heads.slice(0, names).some((head, n) => {
      const own = text(row.cells[n]).toLowerCase(), [key, value] = word.split("=");
      return own.includes(word) || (own === value && head.textContent.toLowerCase().includes(key));
    });
    for (const row of rows) row.hidden = !words.every(word => has(row, word));
  });

  const formats = {
    text: () => [
      heads.map(head => head.dataset.title),
      ...visible().map(row => [...row.cells].map(cell => [...cell.children].map(part => part.textContent).join(" "))),
    ].map(cells => cells.join("\t")).join("\n"),
    latex: () => pieces.map(([head, lines, foot]) => (
      [head, ...visible().map(row => lines[rows.indexOf(row)]), foot].join("\n")
    )).join("\n\n\\medskip\n"),
  };
  for (const button of box.querySelectorAll(".tools button")) {
    const label = button.textContent;
    button.onclick = () => {
      // Unlike navigator.clipboard, this also works on a page that a cluster serves without HTTPS.
      document.addEventListener("copy", event => {
        event.clipboardData.setData("text/plain", formats[button.name]() + "\n");
        event.preventDefault();
      }, { once: true });
      button.textContent = document.execCommand("copy") ? "Copied" : "Not copied";
      setTimeout(() => button.textContent = label, 1500);
    };
  }

  // The names stay in view while the numbers scroll. If they would fill the screen, the heuristic alone does.
  const pin = () => {
    const widths = heads.slice(0, names).map(head => head.getBoundingClientRect().width);
    const fits = widths.reduce((sum, width) => sum + width, 0) < 0.6 * table.parentNode.clientWidth;
    const chief = Math.max(heads.findIndex(head => head.textContent === "Heuristic"), 0);
    let left = 0;
    widths.forEach((width, n) => {
      const isPinned = fits || n === chief;
      for (const cell of [heads[n], ...rows.map(row => row.cells[n])]) {
        cell.classList.toggle("pinned", isPinned);
        cell.style.left = `${left}px`;
      }
      if (isPinned) left += width;
    });
  };
  new ResizeObserver(pin).observe(table.parentNode);

  // Measured at its least width, whatever that of the window.
  addEventListener("beforeprint", () => {
    table.classList.add("measured");
    table.style.setProperty("--ems", table.offsetWidth / parseFloat(getComputedStyle(table).fontSize));
    table.classList.remove("measured");
  });
}

document.querySelector("#theme").onclick = () => {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
};
