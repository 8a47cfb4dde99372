// The classes of "Teach it". A project is a list of [name, examples], and this tab keeps it.
// Changes wait in a queue. Each is proposed to views/teach.py as a whole project, which is taken or
// refused, and only then is the next one tried. So a refusal costs no other change.

const KEPT = "charcnn-project"; // in sessionStorage, which belongs to one tab and goes with it
const MAX_UNDO = 50;
const EMPTY = [
  ["Class 1", []],
  ["Class 2", []],
];

// This outlives the board, so the project survives a change of page and a restart of the server.
const state = (window.charcnnTeach ??= { project: kept(), queue: [], undo: [], number: 0 });

export default function (component) {
  const { parentElement, data } = component;
  state.component = component;
  const fresh = !parentElement.querySelector(".cc-board");
  if (fresh) build(parentElement);
  if (state.sent && data.number === state.number) settle(data);
  if (fresh || state.ticket !== data.ticket) {
    // The server may never have seen our project, or may have missed a proposal.
    Object.assign(state, { ticket: data.ticket, sent: false });
    state.project ??= data.project;
    if (!same(state.project, data.project)) state.queue.unshift({ apply: (project) => project });
  }
  propose();
}

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const part = (selector) => state.component.parentElement.querySelector(selector);
const tried = () => document.querySelector("#cc-input");
const say = (sentence) => (part(".cc-notice").textContent = sentence ?? "");

function kept() {
  try {
    return JSON.parse(sessionStorage.getItem(KEPT));
  } catch {
    return null; // a browser may refuse storage
  }
}

// A change has `apply`, from one project to the next, or a `sheet`. It may have `refused` too.
function change(what) {
  say("");
  state.queue.push(what);
  propose();
}

function propose() {
  const { data, setStateValue } = state.component;
  while (!state.sent && state.queue.length) {
    const { apply, sheet } = state.queue[0];
    const proposal = sheet ? { sheet } : { project: apply(state.project) };
    if (!sheet && !proposal.project) {
      settle({ refusal: "That class has lost its name or gone, so try again." });
    } else if (!sheet && new Blob([JSON.stringify(proposal)]).size > data.limit) {
      settle({ refusal: data.tooBig });
    } else {
      Object.assign(state, { sent: true, number: Math.max(Date.now(), state.number + 1) });
      setStateValue("proposal", { number: state.number, ...proposal });
    }
  }
  draw();
}

function settle({ project, refusal }) {
  const done = state.queue.shift();
  state.sent = false;
  if (refusal) {
    say(refusal);
    part(".cc-notice").scrollIntoView({ block: "nearest" });
    return done.refused?.();
  }
  if (done === UNDO) {
    state.undo.pop();
  } else if (!same(project, state.project)) {
    state.undo = [...state.undo, state.project].slice(-MAX_UNDO);
  }
  state.project = project;
  try {
    sessionStorage.setItem(KEPT, JSON.stringify(project));
  } catch {
    say("This browser keeps nothing over a reload, so download the sheet before you leave.");
  }
}

// The changes. They find a class by its name, since its place may shift while they wait.

const edit = (name, changed) => (project) =>
  project.some(([other]) => other === name)
    ? project.map((entry) => (entry[0] === name ? changed(entry[1]) : entry))
    : null;
const add = (name, texts) => edit(name, (examples) => [name, [...examples, ...texts]]);
const remove = (text) => (project) =>
  project.map(([name, examples]) => [name, examples.filter((other) => other !== text)]);
const move = (text, name) => (project) => add(name, [text])(remove(text)(project));
const UNDO = { apply: (project) => state.undo.at(-1) ?? project };

function addClass(project) {
  let number = project.length + 1;
  while (project.some(([name]) => name.toLowerCase() === `class ${number}`)) number++;
  return [...project, [`Class ${number}`, []]];
}

function addTyped(name, box) {
  const typed = box.value;
  const lines = typed.split("\n").filter((line) => line.trim());
  if (!lines.length) return;
  box.value = "";
  change({ apply: add(name, lines), refused: () => (box.value = `${typed}\n${box.value}`.trim()) });
}

function start(project, text = "") {
  change({ apply: () => project });
  const tries = state.component.data.ready.flatMap((ready) => Object.values(ready.tries));
  if (tried().value && !tries.includes(tried().value)) return; // typed text stays
  tried().value = text;
  tried().dispatchEvent(new Event("input", { bubbles: true }));
}

function load(file) {
  if (file.size > state.component.data.limit) return say(state.component.data.tooBig);
  const reader = new FileReader();
  reader.onload = () => change({ sheet: [file.name, reader.result.split(",")[1] ?? ""] });
  reader.onerror = () => say("That file could not be read; choose it again.");
  reader.readAsDataURL(file);
}

// Drawing. Users' text only ever becomes textContent or a property, never HTML.

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const chip = (textContent, onclick, title = "") =>
  make("button", { className: "cc-chip", textContent, onclick, title });
const cross = (label, onclick) =>
  make("button", { className: "cc-cross", ariaLabel: label, title: label, onclick }, "×");

function build(parent) {
  const board = make("div", { className: "cc-board" });
  board.innerHTML = `<div class="cc-row cc-filing" role="group" aria-label="File the text"></div>
    <div class="cc-row cc-starts"><span>Start with</span>
      <input type="file" aria-label="Sheet" hidden></div>
    <div class="cc-notice" role="alert"></div>
    <div class="cc-classes"><button class="cc-more">+ Add a class</button></div>`;
  parent.append(board);
  const picker = part("[type=file]");
  picker.onchange = () => {
    if (picker.files[0]) load(picker.files[0]);
    picker.value = ""; // so that the same file can be chosen again
  };
  part(".cc-more").onclick = () => change({ apply: addClass });
  part(".cc-starts").append(
    chip("My own classes", () => start(EMPTY)),
    chip("A sheet…", () => picker.click(), "Two columns: text and label"),
    ...state.component.data.ready.map(({ title, project, tries }) =>
      chip(title, () => start(project, Object.values(tries)[0]), "Model-labelled examples"),
    ),
    Object.assign(chip("↶ Undo", () => change(UNDO)), { ariaLabel: "Undo" }),
  );
}

// Cards and their boxes stay in place, so that nothing is lost from under the cursor.
function draw() {
  const { data } = state.component;
  const project = state.queue.reduce((last, { apply }) => apply?.(last) ?? last, state.project);
  const names = project.map(([name]) => name);
  const contradicted = new Map(data.contradicted);
  const order = new Map(data.project.flatMap(([, examples]) => examples).map((t, i) => [t, i]));
  const cards = [...part(".cc-classes").querySelectorAll(".cc-class")];
  for (const spare of cards.slice(project.length)) spare.remove();
  project.forEach(([name, examples], place) => {
    const card = cards[place] ?? newCard();
    card.className = `cc-class cc-colour-${place}`;
    card.ariaLabel = card.name = name;
    const title = card.querySelector("input");
    if (title !== document.activeElement) title.value = name;
    card.querySelector("textarea").ariaLabel = `Add an example to ${name}`;
    const list = card.querySelector("ul");
    const rows = examples.map((text) => [text, order.get(text), contradicted.get(text)]);
    refill(list, [rows, names], () => rows.map((row) => example(name, names, ...row)));
  });
  refill(part(".cc-filing"), names, () => [
    make("span", {}, "File this text under"),
    ...names.map(filingButton),
  ]);
  part(".cc-starts").lastChild.disabled = !state.undo.length;
  part(".cc-board").ariaBusy = state.queue.length > 0;
}

// An element is only refilled when it must be, or a click on it might be lost.
function refill(element, content, children) {
  if (!same(element.content, content)) element.replaceChildren(...children());
  element.content = content;
}

function filingButton(name, place) {
  const button = chip(name, () => change({ apply: add(name, [tried().value]) }));
  button.classList.add(`cc-colour-${place}`);
  return button;
}

function newCard() {
  const title = make("input", { ariaLabel: "Class name", dir: "auto", spellcheck: false });
  const box = make("textarea", { rows: 1, dir: "auto", placeholder: "Type an example" });
  const drop = () => {
    const { name } = card;
    card.remove();
    change({ apply: (project) => project.filter(([other]) => other !== name) });
  };
  const card = make(
    "section",
    {},
    make("header", {}, title, cross("Delete this class", drop)),
    make("ul"),
    make("footer", {}, box, chip("Add", () => addTyped(card.name, box))),
  );
  title.onchange = () => {
    const name = title.value.trim().replace(/\s+/g, " ");
    change({ apply: edit(card.name, (examples) => [name, examples]) });
  };
  title.onblur = draw;
  onEnter(title, () => box.focus());
  onEnter(box, () => addTyped(card.name, box));
  card.ondragover = (event) => state.dragged && event.preventDefault();
  card.ondrop = (event) => {
    if (!state.dragged) return;
    event.preventDefault();
    change({ apply: move(state.dragged, card.name) });
    state.dragged = null;
  };
  part(".cc-more").before(card);
  return card;
}

function onEnter(box, action) {
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    action();
  };
}

function example(name, names, text, index, rival) {
  const options = names.map((other) => new Option(other, other, false, other === name));
  const mover = make("select", { ariaLabel: "Move to", title: "Move to…" }, ...options);
  mover.onchange = () => change({ apply: move(text, mover.value) });
  const item = make(
    "li",
    { draggable: true },
    make("bdi", {}, text),
    make("span", { className: "cc-move" }, "⇄", mover),
    cross("Delete this example", () => change({ apply: remove(text) })),
  );
  if (rival) item.append(make("small", {}, `The other examples say ${rival}`));
  item.dataset.example = index ?? ""; // the answer's style lights up those that it leans on
  item.ondragstart = (event) => event.dataTransfer.setData("text/plain", (state.dragged = text));
  item.ondragend = () => (state.dragged = null);
  return item;
}
