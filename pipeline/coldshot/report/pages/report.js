// The report's gallery and sortable tables. The gallery's filter lives in the address, so that links and Back work.
"use strict";

const PAGE = 60, UNKNOWN = -2, CONTROLS = ["show", "class", "search", "sort", "method", "against"];
const data = JSON.parse($("data").textContent);
for (const tag in data.tags) data.tags[tag] = new Set(data.tags[tag]);
let filter, limit;

const nameOf = index => data.names[index] ?? "none";

function matching() {
  const { answer, truth, answers, five } = data, [ours, theirs] = [answers[filter.method], answers[filter.against]];
  const pair = filter.pair.split(",").map(Number), index = Number(filter.class), search = filter.search.toLowerCase();
  const isShown = {
    "": () => true,
    differ: row => ours[row] !== theirs[row],
    fixed: row => ours[row] === truth[row] && theirs[row] !== truth[row],
    broken: row => ours[row] !== truth[row] && theirs[row] === truth[row],
  }[filter.show] ?? (row => data.tags[filter.show]?.has(row));
  const classesOf = row => ({ predicted: [answer[row]], true: [truth[row]] })[filter.as] ?? [answer[row], truth[row]];
  const pairOf = row => filter.show === "wrong" ? [answers[data.method][row], truth[row]] : five[row].slice(0, 2);
  const rows = [...data.paths.keys()].filter(row => isShown(row)
    && (!filter.class || classesOf(row).includes(index))
    && (!filter.pair || pair.every(one => pairOf(row).includes(one)))
    && (!search || [data.paths[row], nameOf(answer[row])].some(text => text.toLowerCase().includes(search))));
  const sureness = row => data.tags.given.has(row) ? 2000 : data.shares[row][0];
  const order = { "": (a, b) => sureness(a) - sureness(b), sure: (a, b) => sureness(b) - sureness(a) }[filter.sort];
  return order ? rows.sort(order) : rows;
}

function line(caption, text, className = "") {
  return text && element("p", { className }, element("span", { className: "soft" }, `${caption}: `), text);
}

// A method's answer, with the sentence or the WordNet phrase of that class that fits the image best.
function explained(method, row) {
  const index = data.answers[method][row], kind = data.reasons[method];
  const reason = data.texts[data.best[kind]?.[`${row} ${index}`]];
  return [line(method, nameOf(index)), reason && element("p", {}, element("i", {}, reason))];
}

function card(row) {
  const has = tag => data.tags[tag]?.has(row), src = data.pictures[row], shares = data.shares[row];
  const isCompared = ["differ", "fixed", "broken"].includes(filter.show), truth = data.truth[row];
  const truly = className => truth !== UNKNOWN && line("true class", nameOf(truth), className);
  const sure = has("given") ? "your label" : percent(shares[0] / 1000);
  const guess = (index, place) => element(
    "li", {}, nameOf(index), shares[place] !== null && element("span", { className: "soft" }, percent(shares[place] / 1000)));
  return element(
    "div", { className: "card" },
    src && element("button", { title: "Enlarge", onclick: () => zoomTo($("zoomed"), src) }, element("img", { src, alt: "Enlarge" })),
    ...isCompared ? [truly(""), ...explained(filter.method, row), ...explained(filter.against, row)] : [
      element("b", {}, nameOf(data.answer[row])), " ", element("span", { className: has("low") ? "bad" : "soft" }, sure),
      truly(has("wrong") ? "bad" : ""),
      line("may be", data.background[row], "bad"),
      line("at the last commit", data.before[row]),
      has("given") && element("p", { className: "soft" }, "The classifier's guesses:"),
      element("ol", {}, ...data.five[row].map(guess)),
      data.reasons[data.method] && explained(data.method, row)[1],
    ],
    element("small", {}, data.paths[row]),
  );
}

function showComparison() {
  const found = data.differences.find(one => one.method === filter.method && one.against === filter.against);
  const signed = points => `${points > 0 ? "+" : ""}${points.toFixed(1)}`;
  const link = (show, text) => element("a", { href: `#${address({ show, method: filter.method, against: filter.against })}` }, text);
  const verdict = found && found.gain_low <= 0 && found.gain_high >= 0 ? ", so the difference may be chance" : "";
  $("difference").replaceChildren(...found ? [
    `${signed(found.gain)} points. The paired 95% interval is ${signed(found.gain_low)} to ${signed(found.gain_high)}${verdict}. It `,
    link("fixed", `fixes ${count(found.fixed)}`), " and ", link("broken", `breaks ${count(found.broken)}`), ".",
  ] : [link("differ", "See the images on which they differ.")]);
}

function draw() {
  const rows = matching(), bare = rows.filter(row => !data.pictures[row]).length;
  $("cards").replaceChildren(...rows.slice(0, limit).map(card));
  $("more").hidden = rows.length <= limit;
  $("shown").textContent = [
    `${count(Math.min(rows.length, limit))} of ${count(rows.length)} shown.`,
    filter.pair && `Only between ${filter.pair.split(",").map(index => nameOf(index - 0)).join(" and ")}.`,
    filter.class && { predicted: "Only those labelled so.", true: "Only those truly of that class." }[filter.as],
    ["differ", "fixed", "broken"].includes(filter.show) && `By ${filter.method} against ${filter.against}.`,
    bare && `${count(bare)} have no picture, to keep this file small.`,
  ].filter(Boolean).join(" ");
}

function address(values) {
  return new URLSearchParams(Object.entries(values).filter(([key, value]) => value || key === "show"));
}

function readAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  filter = Object.fromEntries([...CONTROLS, "as", "pair"].map(key => [key, asked.get(key) ?? ""]));
  if (!Object.hasOwn(data.answers, filter.method)) filter.method = data.method;
  if (!Object.hasOwn(data.answers, filter.against)) filter.against = filter.method === "templates" ? "zero_shot" : "templates";
  for (const key of CONTROLS) if ($(key).value !== filter[key]) $(key).value = filter[key];
  limit = PAGE;
  showComparison();
  draw();
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0], sign = heading.ariaSort === "descending" ? 1 : -1;
  const text = row => row.cells[heading.cellIndex].textContent, number = row => parseFloat(text(row).replaceAll(",", "")) || 0;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const order = heading.matches(".n") ? (a, b) => number(a) - number(b) : (a, b) => text(a).localeCompare(text(b));
  body.append(...[...body.rows].sort((a, b) => sign * order(a, b)));
}

for (const heading of document.querySelectorAll(".scroll thead th")) {
  heading.replaceChildren(element("button", { title: "Sort", onclick: () => sortBy(heading) }, heading.textContent));
}
for (const key of CONTROLS) {
  $(key).oninput = () => {
    const narrower = ["show", "class"].includes(key) ? { as: "", pair: "" } : {};
    history[key === "search" && filter.search ? "replaceState" : "pushState"](null, "", `#${address({ ...filter, ...narrower, [key]: $(key).value })}`);
    readAddress();
  };
}
$("more").onclick = () => { limit += 4 * PAGE; draw(); };
addEventListener("hashchange", readAddress);
addEventListener("pageshow", () => setTimeout(readAddress));  // after the browser has put back its own idea of the controls
addEventListener("click", event => event.target.closest("a[href^='#show=']") && setTimeout(() => $("gallery").scrollIntoView()));
readAddress();
if (location.hash.startsWith("#show=") && !scrollY) $("gallery").scrollIntoView();
