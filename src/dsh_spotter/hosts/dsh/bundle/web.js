// The routes behind Spotter's part of the page. dsh admits only the owner's browser to them.
import { readdirSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { Notices } from './notices.js';

const ROOT = '/api/dsh-spotter';
const UI = new URL('./ui/', import.meta.url);
const TYPES = { '.js': 'text/javascript', '.css': 'text/css' };
const headers = (type) => ({ 'content-type': `${type}; charset=utf-8`, 'cache-control': 'no-store' });

export function mountWeb(bridge) {
  const notices = new Notices(bridge);
  let supervisors;
  bridge.on('ready', (hello) => {
    supervisors = hello.supervisors;
  });

  bridge.ctx.inject(['connection'], (scope) => {
    const route = (method, path, fetch) =>
      scope.connection.fetch.register({
        path: ROOT + path,
        methods: [method],
        requestBody: 'buffered',
        fetch,
      });

    for (const name of readdirSync(UI).filter((name) => extname(name) in TYPES)) {
      // Read now, so that an upgrade on disk cannot pair a new page with this old bridge.
      const source = readFileSync(new URL(name, UI));
      route(
        'GET',
        `/ui/${name}`,
        async () => new Response(source, { headers: headers(TYPES[extname(name)]) }),
      );
    }
    for (const [name, answer] of Object.entries(questions(bridge, notices))) {
      route('POST', `/${name}`, async (request) => {
        try {
          return Response.json((await answer(await request.json(), request.signal)) ?? null);
        } catch (error) {
          return Response.json({ error: error.message }, { status: 400 });
        }
      });
    }
    const streams = new Streams(bridge, () => ({
      up: bridge.link.up,
      outage: bridge.outage,
      notices: notices.all,
      supervisors,
    }));
    route('GET', '/events', async ({ signal }) => streams.open(signal));
    scope.effect(() => () => streams.close());
    notices.onChange = () => streams.sendState();
  });
}

function questions(bridge, notices) {
  const { link } = bridge;
  const page = (question) => (params, signal) =>
    link.ask('page', { ...params, question }, signal, { retries: 0 });
  const loaded = (session) => {
    if (!bridge.watches.has(session)) throw new Error('This session is not loaded.');
    return bridge.watches.get(session);
  };
  return {
    timeline: page('timeline'),
    form: page('form'),
    save: page('save'),
    status: ({ session }, signal) =>
      bridge.watches.has(session) ? bridge.ask(loaded(session), 'status', {}, signal) : null,
    command: ({ session, name, line }, signal) =>
      bridge.ask(loaded(session), 'command', { name, arguments: line }, signal, { retries: 0 }),
    models: async (_, signal) => ({
      providers: await link.handlers.catalogue({}, signal),
      usual: bridge.ctx.get('agentDefaultModel')?.currentSelection(),
    }),
    dismiss: ({ id }) => notices.dismiss(id),
  };
}

/** Server-sent events to every open page. The sidecar reports changes only while there is one. */
class Streams {
  #open = new Set();
  #link;
  #state;

  constructor(bridge, state) {
    this.#link = bridge.link;
    this.#state = state;
    bridge.on('changed', (sessions) => this.#send('changed', sessions));
    bridge.on('configured', () => this.#send('configured', null));
    bridge.on('feed', ({ event }) => {
      if (event === 'up') this.#tellSidecar();
      if (event === 'up' || event === 'down') this.sendState();
    });
  }

  open(signal) {
    const start = (stream) => {
      if (signal.aborted) return stream.close();
      this.#open.add(stream);
      // dsh goes on reading a body after its reader has left, so only the signal tells of that.
      signal.addEventListener('abort', () => this.#end(stream));
      this.#tellSidecar();
      this.sendState();
    };
    const body = new ReadableStream({ start });
    return new Response(body, { headers: headers('text/event-stream') });
  }

  close() {
    for (const stream of this.#open) this.#end(stream);
  }

  sendState() {
    this.#send('state', this.#state());
  }

  #end(stream) {
    if (this.#open.delete(stream)) stream.close();
    this.#tellSidecar();
  }

  #tellSidecar() {
    this.#link.notify('browsed', { on: this.#open.size > 0 });
  }

  #send(event, data) {
    for (const stream of this.#open) {
      stream.enqueue(Buffer.from(`event: ${event}\ndata: ${JSON.stringify(data)}\n\n`));
    }
  }
}
