// What the report and the review page share. Text enters a page only as text, through `element`.
"use strict";

const $ = id => document.getElementById(id);
const count = number => number.toLocaleString("en");
const percent = share => share >= 0.995 ? ">99%" : share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;

// Children that are false, null or empty are left out.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(child => child || child === 0));
  return made;
}

// A sentence's parts, with those in backticks as code.
function withCode(text) {
  return text.split("`").map((part, place) => place % 2 ? element("code", {}, part) : part);
}

// The arrow keys scroll a picture that is larger than the window. A click, Esc or + closes it.
function zoomTo(dialog, src) {
  const centre = () => dialog.scrollTo((dialog.scrollWidth - dialog.clientWidth) / 2, (dialog.scrollHeight - dialog.clientHeight) / 2);
  dialog.replaceChildren(element("img", { src, alt: "The image, enlarged", onload: centre }));
  dialog.onclick = () => dialog.close();
  dialog.onkeydown = event => {
    event.stopPropagation();
    if (event.key === "+") event.preventDefault(), dialog.close();
  };
  dialog.showModal();
}
