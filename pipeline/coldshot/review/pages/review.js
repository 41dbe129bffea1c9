// The review page. What is on the screen stays as it is until it is answered, however the classifier changes its mind.
"use strict";

const about = JSON.parse($("about").textContent);
const MODES = ["check", "grid", "audit", "answered"];
const AHEAD = 5, MOST_OPTIONS = 9, KEPT_UNDOS = 100, TILE = { width: 178, height: 188 };
const nameOf = label => about.name[about.id.indexOf(label)] ?? label;
const plain = text => text.normalize("NFD").replace(/\p{M}/gu, "").replace(/[_-]/g, " ").toLowerCase().trim();
const searched = about.id.map((id, index) => [plain(about.name[index]), plain(id)]);

let view = {};      // from the address: the mode, the grid's class, and the audit's size
let state = null;   // the server's last reply for this view
let card = null;    // the image that is shown alone
let next = [];      // those that come before the queue: taken back, unticked or opened
let tiles = null;   // the grid's cards, which of them are unticked, and the cursor
let options = [], chosen = 0;
const pictures = new Map();
const past = JSON.parse(sessionStorage.getItem(location.pathname) ?? "[]");  // only this run's answers can be taken back
const outbox = new Outbox(about.key, () => ({ mode: view.mode, class: view.class }), received, showStatus);

function received(asked, reply) {
  if (asked.mode !== view.mode || asked.class !== view.class) return;
  state = reply;
  if (view.mode === "audit" && !view.size) {
    const size = state.audit ? state.audited : state.images < 1500 ? 100 : 300;
    return go({ size: Math.max(size, Math.min(100, state.images)) });
  }
  if (view.mode === "grid" && !tiles && !next.length && !card && !state.left[view.class]) {
    if (state.left.some(Boolean)) return stepClass(1);
  }
  // Another tab has answered the image on the screen, if the audit's order has passed it.
  if (view.mode === "audit" && card && !card.reopened && !open().some(one => one.id === card.id)) card = null;
  show();
}

function go(changes) {
  location.hash = new URLSearchParams({ ...view, ...changes });
}

function readAddress() {
  const asked = new URLSearchParams(location.hash.slice(1)), number = name => Number(asked.get(name)) || 0;
  const mode = MODES.includes(asked.get("mode")) ? asked.get("mode") : "check";
  view = { mode, class: number("class") in about.id ? number("class") : 0, size: mode === "audit" ? number("size") : 0 };
  [state, card, tiles, next] = [null, null, null, next.filter(one => one.reopened && one.mode === mode)];
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.dataset.mode === mode ? "page" : null;
  }
  show();
  outbox.hurry();
}

function open() {
  const unsaved = outbox.unsaved;
  return (state?.cards ?? []).filter(one => !unsaved.get(one.id));
}

function audited() {
  return state.audited + outbox.waiting.filter(batch => batch.mode === "audit" && batch.answers[0][1]).length;
}

function picture(id, size) {
  const address = `picture/${size}/${id}`;
  if (!pictures.has(address)) pictures.set(address, element("img", { src: address, alt: "The image to label" }));
  if (pictures.size > 400) pictures.delete(pictures.keys().next().value);
  return pictures.get(address);
}

function show() {
  const isAlone = ["check", "audit"].includes(view.mode);
  if (!card) {
    const isOver = view.mode === "audit" && state && audited() >= view.size;
    const queue = isAlone && !isOver ? open() : [];
    // An audit must keep its order. Otherwise an image that has arrived goes before one that has not.
    const arrived = view.mode === "check" && queue.find(one => pictures.get(`picture/large/${one.id}`)?.complete);
    card = next.shift() || arrived || queue[0] || null;
    if (card) showCard();
  }
  if (!card && !isAlone && !tiles && state && !(view.mode === "answered" && outbox.waiting.length)) showTiles();
  [...next, ...(isAlone ? open() : [])].slice(0, AHEAD).forEach(one => picture(one.id, "large"));
  if (view.mode === "grid") open().forEach(one => picture(one.id, "small"));
  $("single").hidden = !card;
  $("grid").hidden = Boolean(card) || !tiles;
  $("end").hidden = Boolean(card || tiles) || !state;
  if (!$("end").hidden) showEnd();
  if (card && !$("zoomed").open && document.activeElement === document.body) $("search").focus();
  showStatus();
}

function showStatus() {
  const waiting = outbox.waiting.length;
  const unsaved = waiting ? "Not saved yet. This browser keeps your last answer, and tries again. " : "";
  const problem = outbox.problem ? unsaved + outbox.problem : state?.problem;
  $("problem").hidden = !problem;
  if (problem) $("problem").replaceChildren(...withCode(problem));
  $("saved").textContent = waiting ? "saving…" : state?.learning ? "learning…" : past.length ? "saved" : "";
  $("undo").disabled = !past.length;
  if (!state) return;
  const left = state.left.reduce((sum, count) => sum + count);
  const [counts, advice] = view.mode === "audit"
    ? [`${count(audited())} of ${count(Math.min(view.size, state.audited + left))} audited.`, "These are drawn at random, and no guess is shown."]
    : [`${count(state.images - left)} of ${count(state.images)} answered.`, state.advice];
  $("counts").textContent = counts;
  $("advice").textContent = advice;
  $("advice").classList.toggle("done", state.done && view.mode !== "audit");
}

function showCard() {
  $("stage").replaceChildren(picture(card.id, "large"));
  $("search").value = "";
  const notes = [
    card.label && `Your answer was ${nameOf(card.label)}.`,
    card.not && `You said that it is not ${nameOf(card.not)}.`,
    card.stray && "It may be of none of the classes.",
    card.blank && "It is of one flat colour.",
    card.dataset && `The dataset's label is ${nameOf(card.dataset)}.`,
  ];
  $("notes").replaceChildren(
    ...notes.filter(Boolean).map(note => element("p", {}, note)),
    element("small", { id: "path" }, card.path ?? ""),
  );
  showOptions();
  document.activeElement.blur();
}

// The classes that match what is typed, or else the guesses, or in an audit the first of the list.
function showOptions() {
  const typed = plain($("search").value), shares = new Map(card.guesses);
  const fit = index => Math.min(...searched[index].map(text =>
    text === typed ? 0 : ` ${text}`.includes(` ${typed}`) ? 1 : typed.split(" ").every(word => text.includes(word)) ? 2 : 3));
  const all = [...about.id.keys()], guessed = [...shares.keys()].filter(index => about.id[index] !== card.not);
  const ranked = () => all.map(index => [fit(index), -(shares.get(index) ?? 0), index]).filter(([kind]) => kind < 3)
    .sort((a, b) => a[0] - b[0] || a[1] - b[1] || a[2] - b[2]).map(found => found[2]);
  options = typed ? ranked().slice(0, 30) : shares.size ? guessed : all.slice(0, 200);
  chosen = typed || shares.size ? 0 : -1;
  const isNumbered = !$("search").value;
  $("options").replaceChildren(...options.map((index, place) => {
    const key = isNumbered && place < MOST_OPTIONS && element("kbd", {}, place + 1);
    const share = shares.has(index) && element("small", {}, percent(shares.get(index)));
    const button = element("button", { onclick: () => answer(about.id[index]), tabIndex: -1 }, key, element("span", {}, about.name[index]), share);
    button.style.setProperty("--share", `${100 * (shares.get(index) ?? 0)}%`);
    return button;
  }), options.length ? "" : element("p", { className: "soft" }, "No class has that in its name."));
  choose(chosen);
}

function choose(place) {
  chosen = place;
  $("enter")?.remove();
  [...$("options").querySelectorAll("button")].forEach((button, own) => {
    if (button.classList.toggle("first", own === place)) {
      button.append(element("kbd", { id: "enter" }, "Enter"));
      button.scrollIntoView({ block: "nearest" });
    }
  });
}

function showTiles(cards) {
  $("grid").hidden = false;
  const isGrid = view.mode === "grid", { clientWidth, clientHeight } = $("tiles");
  $("of-class").hidden = !isGrid;
  $("of-answers").hidden = isGrid;
  // A screenful, so that nothing is confirmed unseen.
  const across = Math.max(1, Math.floor(clientWidth / TILE.width)), down = Math.max(1, Math.floor(clientHeight / TILE.height));
  cards ??= isGrid ? open().slice(0, across * down) : state.cards;
  tiles = cards.length ? { cards, across, odd: new Set(), at: 0 } : null;
  if (!tiles) return;
  $("class").replaceChildren(...about.name.map((name, index) =>
    new Option(`${name} (${count(state?.left[index] ?? 0)} left)`, index, false, index === view.class)));
  $("tiles").replaceChildren(...cards.map((one, place) => element(
    "button", { title: one.path, tabIndex: -1, onclick: () => press(place) },
    isGrid ? picture(one.id, "small") : element("img", { src: `picture/small/${one.id}`, loading: "lazy", alt: "" }), element("span"),
  )));
  moveTo(0);
}

function moveTo(at) {
  const isGrid = view.mode === "grid";
  tiles.at = Math.max(0, Math.min(at, tiles.cards.length - 1));
  [...$("tiles").children].forEach((button, place) => {
    const one = tiles.cards[place], isOdd = tiles.odd.has(one);
    button.ariaPressed = isGrid ? String(!isOdd) : null;
    button.lastChild.textContent = !isGrid ? nameOf(one.label) : isOdd ? "✗ another class" : `✓ ${percent(one.guesses[0][1])}`;
    if (button.classList.toggle("at", place === tiles.at)) button.scrollIntoView({ block: "nearest" });
  });
  $("confirm").replaceChildren(`Confirm ${tiles.cards.length - tiles.odd.size} `, element("kbd", {}, "Enter"));
}

function press(place) {
  const one = tiles.cards[place];
  if (view.mode === "grid") {
    if (!tiles.odd.delete(one)) tiles.odd.add(one);
    moveTo(place);
    document.activeElement.blur();
  } else {
    [next, tiles] = [[one], null];
    show();
  }
}

function stepClass(step) {
  const size = about.id.length, order = about.id.map((_, place) => (view.class + step * (place + 1) + size) % size);
  const found = order.find(index => state?.left[index]);
  if (found !== undefined) go({ class: found });
}

function showEnd() {
  const paragraphs = texts => texts.map(text => element("p", {}, ...withCode(text)));
  const finish = "To finish, press Ctrl-C in the terminal. Then `coldshot run` writes the predictions, and `coldshot sort DIR` the folders.";
  const isLeft = state.left.some(Boolean), audit = state.audit;
  let parts = paragraphs([view.mode === "answered" ? "Nothing is answered yet." : finish]);
  if (outbox.waiting.length || (view.mode === "audit" ? state.learning : view.mode !== "answered" && isLeft)) {
    parts = paragraphs(["One moment…"]);
  } else if (view.mode === "audit" && audit) {
    const [top1, low, high] = [audit.top1, audit.top1_low, audit.top1_high].map(figure => figure.toFixed(1));
    parts = [
      element("h2", {}, `${top1}% are right`),
      ...paragraphs([`Of ${count(audit.images)} random images among those that you had not answered. The 95% interval is ${low} to ${high}.`, ...audit.notes, finish]),
    ];
  }
  if (view.mode === "audit" && isLeft && !state.learning && !outbox.waiting.length) {
    parts.push(element("a", { href: `#mode=audit&size=${state.audited + 100}` }, "Audit 100 more"));
  }
  const made = element("div", {}, ...parts);
  if (!made.isEqualNode($("end").firstChild)) $("end").replaceChildren(made);  // or the link would lose the focus
}

// `screen` has the card or the grid's cards, to show again after an undo.
function record(answered, label, screen) {
  const guessOf = one => about.id[one.guesses[0]?.[0]] ?? "";
  outbox.add(view.mode, answered.map(one => [one.id, label, guessOf(one)]));
  past.push({ ...screen, view, before: answered.map(one => [one.id, one.label ?? "", guessOf(one)]) });
  keepPast();
}

function keepPast() {
  sessionStorage.setItem(location.pathname, JSON.stringify(past.slice(-KEPT_UNDOS)));
}

// No answer is taken for a picture that has not arrived, nor while the last one cannot be saved.
function answer(label) {
  if (!card || outbox.problem || !picture(card.id, "large").complete) return;
  record([card], label, { card });
  card = null;
  show();
}

function confirmTiles() {
  if (outbox.problem || !tiles.cards.every(one => picture(one.id, "small").complete)) return;
  const label = about.id[view.class];
  record(tiles.cards.filter(one => !tiles.odd.has(one)), label, { cards: tiles.cards });
  [next, tiles] = [[...tiles.odd].map(one => ({ ...one, not: label })), null];
  show();
}

function undo() {
  const last = past.pop();
  if (!last) return;
  keepPast();
  outbox.add(last.view.mode, last.before);
  const isHere = last.view.mode === view.mode && last.view.class === view.class;
  const pending = isHere && last.card && view.mode === "grid" && card ? [card, ...next] : [];
  next = last.card ? [{ ...last.card, reopened: true, mode: last.view.mode }, ...pending] : [];
  [card, tiles] = [null, null];
  if (!isHere) return go(last.view);
  if (last.cards) showTiles(last.cards);
  show();
}

function zoom(id) {
  zoomTo($("zoomed"), `picture/original/${id}`);
}

function onCardKey(key) {
  const isTyping = $("search").value !== "", step = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (key === "Enter") return chosen in options && answer(about.id[options[chosen]]), true;
  if (step) return choose(Math.max(0, Math.min(chosen + step, options.length - 1))), true;
  if (key === "Escape") return $("search").value = "", showOptions(), true;
  if (isTyping) return false;
  if (/^[1-9]$/.test(key)) return key - 1 in options && answer(about.id[options[key - 1]]), true;
  const act = { 0: () => answer("none"), "?": () => answer("unsure"), "+": () => zoom(card.id) }[key];
  return act ? (act(), true) : false;
}

function onTileKey(key) {
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -tiles.across, ArrowDown: tiles.across }[key];
  const isGrid = view.mode === "grid";
  const act = step ? () => moveTo(tiles.at + step) : {
    " ": () => press(tiles.at),
    Enter: () => isGrid ? confirmTiles() : press(tiles.at),
    "+": () => zoom(tiles.cards[tiles.at].id),
    "[": () => isGrid && stepClass(-1),
    "]": () => isGrid && stepClass(1),
  }[key];
  return act ? (act(), true) : false;
}

addEventListener("keydown", event => {
  const { key, target } = event, isTyping = card && $("search").value !== "";
  if ($("zoomed").open || event.isComposing || target.matches("select")) return;
  if (event.repeat && !key.startsWith("Arrow") && !isTyping) return event.preventDefault();  // a held key answers once
  if (target.matches("a, button") && [" ", "Enter"].includes(key)) return;
  let handled = true;
  if ((event.ctrlKey && !event.altKey) || event.metaKey) {
    handled = key.toLowerCase() === "z" && (undo(), true);
  } else if ("<>".includes(key) && !isTyping) {
    go({ mode: MODES.at((MODES.indexOf(view.mode) + (key === "<" ? -1 : 1)) % MODES.length), size: 0 });
  } else if (card) {
    if (key.length === 1) $("search").focus();
    handled = onCardKey(key);
  } else {
    handled = tiles && onTileKey(key);
  }
  if (handled) event.preventDefault();
});

const thenBlur = act => event => { event.currentTarget.blur(); act(); };
$("search").oninput = showOptions;
$("undo").onclick = thenBlur(undo);
$("none").onclick = thenBlur(() => answer("none"));
$("unsure").onclick = thenBlur(() => answer("unsure"));
$("zoom").onclick = $("stage").onclick = thenBlur(() => zoom(card.id));
$("confirm").onclick = thenBlur(confirmTiles);
$("class").onchange = thenBlur(() => go({ class: $("class").value }));
addEventListener("hashchange", () => { document.activeElement.blur(); readAddress(); });
readAddress();
outbox.run();
