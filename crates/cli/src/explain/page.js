"use strict";
const byId = (id) => document.getElementById(id);
const kernels = JSON.parse(byId("data").textContent);
const panes = ["source", "ir", "machine"].map(byId);
// `selected` is the link of a source line, which every row that came from it has too.
let kernel, selected = "", nextId = 0;

// Everything of the user's reaches the page through here, as text.
function make(tag, text, className) {
  const element = document.createElement(tag);
  element.textContent = text ?? "";
  if (className) element.className = className;
  return element;
}

// What stands between backticks is code.
function prose(tag, text, className) {
  const element = make(tag, "", className);
  element.append(...text.split("`").map((part, index) => (index % 2 ? make("code", part) : part)));
  return element;
}

function draw(tag, attributes) {
  const element = document.createElementNS(byId("graph").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function fill(pane, rows) {
  const fragment = document.createDocumentFragment();
  for (const row of rows) {
    const isCostly = row.notes?.some((note) => note.isCostly);
    const element = make("div", row.text, row.isHeading ? "heading" : isCostly ? "costly" : row.change);
    element.role = "option";
    element.id = `row${nextId++}`;
    element.dataset.link = row.link;
    element.dataset.margin = row.number ? (isCostly ? "! " : "") + row.number : { added: "+", removed: "−" }[row.change] ?? "";
    fragment.append(element);
  }
  pane.replaceChildren(fragment);
}

function showKernel(index) {
  kernel = kernels[index];
  document.title = `${kernel.name}: lanewright explain`;
  byId("name").textContent = kernel.name;
  byId("setting").textContent = kernel.setting.join(" · ");
  byId("findings").replaceChildren(...kernel.findings.map(finding));
  if (kernel.findings.length === 0) byId("findings").append("Nothing here keeps it from vector speed.");
  byId("pass").replaceChildren(...kernel.steps.map((step, at) => make("option", `${at + 1}. ${step.pass} (${step.stage})`)));
  fill(byId("source"), kernel.source);
  fill(byId("machine"), kernel.machine);
  selected = kernel.findings[0]?.link ?? "";
  showStep(kernel.steps.length - 1);
}

function finding({ link, line, problem, remedy, share }) {
  const [item, button] = [make("li"), make("button")];
  button.append(make("b", `${line ? `Line ${line}` : "The launch"}, about ${Math.round(share * 100)}%: `), prose("span", `${problem}. `), prose("span", remedy, "remedy"));
  button.onclick = () => select(link);
  item.append(button);
  return item;
}

function showStep(index) {
  const step = kernel.steps[index];
  if (!step) return;
  const count = (change) => step.rows.filter((row) => row.change === change).length;
  byId("pass").selectedIndex = index;
  byId("earlier").disabled = index === 0;
  byId("later").disabled = index === kernel.steps.length - 1;
  byId("changes").textContent = `+${count("added")} −${count("removed")}`;
  fill(byId("ir"), step.rows);
  drawGraph(step.rows.filter((row) => row.change !== "removed"));
  select(selected);
}

function stepTo(index) {
  showStep(index);
  const [pane, change] = [byId("ir"), byId("ir").querySelector(".added, .removed")];
  if (change) reveal(pane, change, pane.clientHeight / 4);
}

// Blocks stand in a column, in the order of the text. Edges that skip bow to the right, and those of loops to the left.
function drawGraph(rows) {
  const [middle, half, height, pitch] = [80, 30, 22, 44];
  const blocks = [];
  for (const { text, link } of rows) {
    const name = text.match(/^block\d+/)?.[0];
    if (name) blocks.push({ name, links: new Set(), targets: [], top: 12 + blocks.length * pitch });
    if (link) blocks.at(-1)?.links.add(link);
    if (/^\s+(jump|branch) /.test(text)) blocks.at(-1).targets = text.match(/block\d+/g);
  }
  const named = new Map(blocks.map((block) => [block.name, block]));
  const graph = byId("graph");
  graph.replaceChildren();
  graph.setAttribute("width", 2 * middle);
  graph.setAttribute("height", blocks.length * pitch + 4);
  for (const block of blocks) {
    for (const target of block.targets.map((name) => named.get(name))) {
      const distance = (target.top - block.top) / pitch;
      const side = distance > 0 ? 1 : -1;
      const [x, from, to] = [middle + side * half, block.top + height * 0.7, target.top + height * 0.3];
      const bow = x + side * Math.min(62, 16 + 9 * Math.abs(distance));
      const d = distance === 1
        ? `M${middle} ${block.top + height} V${target.top} m-4 -6 l4 6 l4 -6`
        : `M${x} ${from} C${bow} ${from} ${bow} ${to} ${x} ${to} m${6 * side} -4 l${-6 * side} 4 l${6 * side} 4`;
      graph.append(draw("path", { d, class: distance > 0 ? "forward" : "back" }));
    }
    const [node, label] = [draw("g", {}), draw("text", { x: middle, y: block.top + 15 })];
    label.textContent = block.name;
    node.append(draw("rect", { x: middle - half, y: block.top, width: 2 * half, height, rx: 4 }), label);
    node.links = block.links;
    node.onclick = () => select([...block.links][0] ?? "");
    graph.append(node);
  }
}

// Marks what came from one source line. The pane of the row that was picked stays where it is.
function select(link, picked) {
  selected = link;
  for (const pane of panes) {
    for (const row of pane.children) row.ariaSelected = link !== "" && row.dataset.link === link;
    const isOwn = pane === picked?.parentElement;
    const shown = isOwn ? picked : pane.querySelector('[aria-selected="true"]');
    pane.setAttribute("aria-activedescendant", shown?.id ?? "");
    if (shown) reveal(pane, shown, isOwn ? 0 : pane.clientHeight / 4);
  }
  for (const node of byId("graph").querySelectorAll("g")) node.classList.toggle("marked", node.links.has(link));
  const count = byId("machine").querySelectorAll('[aria-selected="true"]').length;
  byId("marked").textContent = link ? `${count} from this line` : "";
  const line = kernel.source.find((row) => link !== "" && row.link === link);
  const notes = line?.notes.map((note) => prose("div", note.text, note.isCostly && "costly")) ?? [];
  const remarks = line?.remarks.map((remark) => prose("div", remark, "remark")) ?? [];
  byId("details").replaceChildren(make("b", line ? `Line ${line.number}` : "Select a line to see what became of it."), ...notes, ...remarks);
}

function reveal(pane, row, margin) {
  const top = row.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  const past = top + row.offsetHeight - pane.clientHeight;
  if (top < 0 || (past > 0 && margin > 0)) pane.scrollTop += top - margin;
  else if (past > 0) pane.scrollTop += past;
}

for (const pane of panes) {
  pane.onclick = ({ target }) => target !== pane && select(target.dataset.link, target);
  pane.onkeydown = (event) => {
    const current = byId(pane.getAttribute("aria-activedescendant"));
    const next = {
      ArrowDown: current ? current.nextElementSibling : pane.firstElementChild,
      ArrowUp: current?.previousElementSibling,
      Home: pane.firstElementChild,
      End: pane.lastElementChild,
    }[event.key];
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (next) select(next.dataset.link, next);
    else if (step && !event.shiftKey) stepTo(byId("pass").selectedIndex + step);
    else return;
    event.preventDefault();
  };
}
byId("earlier").onclick = () => stepTo(byId("pass").selectedIndex - 1);
byId("later").onclick = () => stepTo(byId("pass").selectedIndex + 1);
byId("pass").onchange = ({ target }) => stepTo(target.selectedIndex);
byId("kernel").onchange = ({ target }) => showKernel(target.selectedIndex);
byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
};
byId("kernel").append(...kernels.map(({ name }) => make("option", name)));
byId("kernel").hidden = kernels.length === 1;
showKernel(0);
