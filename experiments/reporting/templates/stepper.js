// A drawing maps the text of a state to pieces, each a rectangle in units of one cell. A piece that keeps its
// `key` slides from one step to the next. A domain without a drawing shows the text alone.
const at = (index, cols) => ({ x: index % cols, y: Math.floor(index / cols) });
const STICKERS = { U: "#f3f4f6", R: "#dc2626", F: "#16a34a", D: "#facc15", L: "#f97316", B: "#2563eb" };
const FACES = [[1, 0], [2, 1], [1, 1], [1, 2], [0, 1], [3, 1]];
const SQUARES = {
  "#": ["#57606a", ""], "-": ["#f6f8fa", ""], ".": ["#f6f8fa", "○"], "$": ["#e0a458", ""],
  "*": ["#7cc48f", "○"], "@": ["#f6f8fa", "☻"], "+": ["#dafbe1", "☻"],
};
const DRAWINGS = {
  tiles: (state, domain, goal) => state.split(" ").map((tile, cell) => ({
    ...at(cell, domain.cols), key: tile, text: tile === "0" ? "" : tile,
    fill: tile === "0" ? "none" : goal.split(" ")[cell] === tile ? "#b7e4c7" : "#cfe2f8",
  })),
  lightsout: (state, domain) => state.split(" ").map((light, cell) => ({
    ...at(cell, domain.size), fill: light === "1" ? "#facc15" : "#444c56",
  })),
  pancake: (state, domain) => state.split(" ").map((size, place) => {
    const width = 1 + 6 * (Number(size) + 1) / domain.size;
    return { x: (7 - width) / 2, y: place / 2, width, height: 0.5, key: size, text: size, fill: "#f0c987" };
  }),
  cube: (state, { size }) => [...state].map((face, index) => {
    const [left, top] = FACES[Math.floor(index / size ** 2)], { x, y } = at(index % size ** 2, size);
    return { x: left * (size + 0.2) + x, y: top * (size + 0.2) + y, fill: STICKERS[face] };
  }),
  sokoban: state => state.split("|").flatMap((row, y) => [...row].map((square, x) => (
    { x, y, fill: SQUARES[square][0], text: SQUARES[square][1] }
  ))),
};

// A move in words, from its name and the states before and after it. Other domains' moves go by their names.
const WAYS = { u: "up", d: "down", l: "left", r: "right" };
const AGAINST = { U: "down", D: "up", L: "right", R: "left" };  // a tile goes against the blank
const SIDES = { U: "top", D: "bottom", L: "left", R: "right", F: "front", B: "back" };
const TURNS = { "": "clockwise", "'": "anticlockwise", 2: "half way round" };
const WORDS = {
  tiles: (move, before, after) => {
    const tile = before.split(" ")[after.split(" ").indexOf("0")];
    return `slide tile ${tile} ${AGAINST[move]}`;
  },
  lightsout: (move, before, after, { size }) => `press row ${at(move, size).y + 1}, column ${at(move, size).x + 1}`,
  pancake: move => `flip the top ${move} pancakes`,
  cube: move => `turn the ${SIDES[move[0]]} face ${TURNS[move.slice(1)]}`,
  sokoban: move => `${move in WAYS ? "walk" : "push the box"} ${WAYS[move.toLowerCase()]}`,
  grid: move => `go to the cell ${move}`,
  tsp: move => `go to city ${move}`,
  graph: move => `go to ${move}`,
};

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function paint(svg, pieces, groups) {
  const make = name => document.createElementNS(svg.namespaceURI, name);
  let right = 0, bottom = 0;
  pieces.forEach(({ x, y, width = 1, height = 1, fill, text = "", key = `${x} ${y}` }) => {
    if (!groups.has(key)) {
      groups.set(key, svg.appendChild(make("g")));
      groups.get(key).append(make("rect"), make("text"));
    }
    const group = groups.get(key), [box, label] = group.children;
    group.style.transform = `translate(${100 * x}px, ${100 * y}px)`;
    set(box, { x: 3, y: 3, width: 100 * width - 6, height: 100 * height - 6, rx: 8, fill });
    set(box, { stroke: fill === "none" ? fill : "#8c959f" });
    set(label, { x: 50 * width, y: 50 * height, "font-size": 25 + 20 * height });
    set(label, { "text-anchor": "middle", "dominant-baseline": "central" }).textContent = text;
    [right, bottom] = [Math.max(right, x + width), Math.max(bottom, y + height)];
  });
  const cell = Math.min(64, 360 / bottom);
  set(svg, { viewBox: `0 0 ${100 * right} ${100 * bottom}`, width: cell * right || 0, height: cell * bottom });
}

for (const stepper of document.querySelectorAll(".stepper")) {
  const find = selector => stepper.querySelector(selector);
  const { domain, samples } = JSON.parse(find("script").textContent);
  const [menu, slider, svg] = ["select", "input", "svg"].map(find);
  const [back, next, play] = stepper.querySelectorAll("button");
  let sample, groups, timer;

  const pause = () => { clearInterval(timer); timer = null; play.textContent = "Play"; };
  const show = step => {
    const last = sample.moves.length, state = sample.states[step];
    slider.value = step;
    [back.disabled, next.disabled] = [step === 0, step === last];
    const name = sample.moves[step - 1];
    const words = name ? WORDS[domain.domain]?.(name, sample.states[step - 1], state, domain) ?? name : "a move";
    const move = step ? `${words}, cost so far ${sample.costs[step - 1]}` : "start";
    find("output").textContent = `${step} of ${last}: ${move}`;
    find("pre").textContent = state;
    paint(svg, DRAWINGS[domain.domain]?.(state, domain, sample.states[last]) ?? [], groups);
    if (step === last) pause();
  };
  menu.onchange = () => {
    pause();
    [sample, groups] = [samples[menu.selectedIndex], new Map()];
    svg.replaceChildren();
    slider.max = sample.moves.length;
    show(0);
  };
  slider.oninput = () => { pause(); show(slider.valueAsNumber); };
  back.onclick = () => { pause(); show(slider.valueAsNumber - 1); };
  next.onclick = () => { pause(); show(slider.valueAsNumber + 1); };
  play.onclick = () => {
    if (timer) return pause();
    if (next.disabled) show(0);
    play.textContent = "Pause";
    timer = setInterval(() => show(slider.valueAsNumber + 1), 300);
  };
  for (const { id, method, costs } of samples) menu.add(new Option(`Instance ${id}, cost ${costs.at(-1)}: ${method}`));
  menu.onchange();
}
