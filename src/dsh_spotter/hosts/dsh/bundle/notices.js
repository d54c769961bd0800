// What the user has been told and has not dismissed. It is kept here, and not in the sidecar or the
// page, because it must outlast both: the news may be that the sidecar is down, with nobody looking.
const MAX_NOTICES = 100;

export class Notices {
  /** `{id, session, level, text}`, oldest first. An empty session means all of them. */
  all = [];
  onChange = () => {};
  #nextId = 1;

  constructor(bridge) {
    bridge.on('feed', ({ event, session, level, text, outage }) => {
      if (event === 'up') this.#drop((notice) => notice.text === outage);
      if (event === 'notice') this.#add({ id: this.#nextId++, session, level, text });
    });
    bridge.on('configured', (outdated) => this.#drop(({ text }) => outdated.includes(text)));
  }

  dismiss(id) {
    this.#drop((notice) => notice.id === id);
  }

  #add(notice) {
    const others = this.all.filter(({ session, text }) => session !== notice.session || text !== notice.text);
    this.all = [...others, notice].slice(-MAX_NOTICES);
    this.onChange();
  }

  #drop(matches) {
    this.all = this.all.filter((notice) => !matches(notice));
    this.onChange();
  }
}
