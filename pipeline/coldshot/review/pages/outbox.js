// Talks to the server, one request at a time. An answer stays in the browser's storage until the server has saved it.
"use strict";

class Outbox {
  // `ask` gives what the page wants to see. `onState` gets that and the reply, and `onChange` is called after each try.
  constructor(project, ask, onState, onChange) {
    Object.assign(this, { ask, onState, onChange, prefix: `coldshot ${project} `, problem: "", wake() {}, woken: false });
    const left = Object.keys(localStorage).filter(key => key.startsWith(this.prefix)).sort();
    this.waiting = left.map(key => ({ key, ...JSON.parse(localStorage.getItem(key)) }));
    addEventListener("beforeunload", event => this.problem && this.waiting.length && event.preventDefault());
  }

  // Each of the `answers` is an image's id, its label, and the guess that was shown.
  add(mode, answers) {
    this.last = Math.max(Date.now(), (this.last ?? 0) + 1);
    const key = `${this.prefix}${this.last} ${Math.random()}`;
    this.waiting.push({ key, mode, answers });
    this.hurry();
    localStorage.setItem(key, JSON.stringify({ mode, answers }));
  }

  // By an image's id, its latest label that the last reply may not know of.
  get unsaved() {
    return new Map(this.waiting.flatMap(batch => batch.answers));
  }

  hurry() {
    this.woken = true;
    this.wake();
  }

  async run() {
    for (;;) {
      this.woken = false;
      const state = await this.exchange();
      this.onChange();
      if (!this.woken) {
        await new Promise(resolve => setTimeout(this.wake = resolve, state?.learning ? 250 : 2000));
      }
    }
  }

  async exchange() {
    const asked = this.ask(), save = this.waiting.slice(0, 1);
    let reply, text;
    try {
      reply = await fetch("state", { method: "POST", body: JSON.stringify({ ...asked, save }) });
      text = await reply.text();
    } catch {
      this.problem = "The server has stopped. Run `coldshot review` again, and open its new address.";
      return null;
    }
    this.problem = reply.ok ? "" : text;
    if (reply.ok || reply.status === 400) {  // 400 is for an image that has left the project, and would never pass
      this.waiting.splice(0, save.length).forEach(batch => localStorage.removeItem(batch.key));
      this.woken ||= this.waiting.length > 0;
    }
    if (!reply.ok) return null;
    const state = JSON.parse(text);
    this.onState(asked, state);
    return state;
  }
}
