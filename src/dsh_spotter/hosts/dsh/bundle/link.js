// Keeps one sidecar running, and speaks JSON-RPC lines with it.
import { spawn } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { createInterface } from 'node:readline';

const PATIENCE_MS = 10_000; // for a restart, and for any sign of life
const START_MS = 30_000; // a cold interpreter on a busy machine
const PING_MS = 1_000;
const BACKOFF_MS = [0, 250, 1_000, 2_000, 5_000, 15_000, 30_000];
const STABLE_MS = 30_000;
const SHUTDOWN_MS = 4_000; // dsh waits about 5 s for a disposer
const MAX_LINE_CHARS = 16 * 1024 * 1024;

/** The sidecar went away before it answered. */
class Lost extends Error {}

/** Emits `up` (with the answer to hello), `down` (with the cause) and `stderr` (a line). */
export class Link extends EventEmitter {
  /** What the sidecar may ask of the host: `(params, signal) => result`, by method. */
  handlers = {};
  up = false;
  cause = 'it has not started';

  #child;
  #asked = new Map();
  #answering = new Map();
  #nextId = 1;
  #failures = 0;
  #upSince = 0;
  #waitUntil = 0;
  #silence = 0;
  #timer;
  #stopping = false;

  constructor({ command, environment, hello }) {
    super();
    this.setMaxListeners(0);
    Object.assign(this, { command, environment, hello });
  }

  start() {
    this.#waitUntil = Date.now() + START_MS;
    this.#spawn();
  }

  async stop() {
    this.#stopping = true;
    clearTimeout(this.#timer);
    const child = this.#child;
    if (!child) return;
    const killer = setTimeout(() => child.kill('SIGKILL'), SHUTDOWN_MS);
    await new Promise((resolve) => {
      child.once('close', resolve);
      child.stdin.end();
    });
    clearTimeout(killer);
  }

  /** Resolves when the sidecar is up. Rejects once it has been down for longer than hooks wait. */
  whenUp(signal) {
    if (this.up) return Promise.resolve();
    return new Promise((resolve, reject) => {
      let timer;
      const check = () => {
        clearTimeout(timer);
        const left = this.#waitUntil - Date.now();
        if (!this.up && left > 0 && !this.#stopping && !signal?.aborted) {
          timer = setTimeout(check, left);
          return;
        }
        this.off('up', check).off('down', check);
        signal?.removeEventListener('abort', check);
        if (this.up) resolve();
        else reject(new Error(`Spotter's sidecar is down: ${this.cause}`));
      };
      this.on('up', check).on('down', check);
      signal?.addEventListener('abort', check);
      check();
    });
  }

  /** Dropped while the sidecar is down: it is sent the history when it is back. */
  notify(method, params) {
    if (this.up) this.#send({ method, params });
  }

  /** Asks again after a restart, but only twice: the question itself may be what kills the sidecar. */
  async ask(method, params, signal, { retries = 2 } = {}) {
    for (let attempt = 0; ; attempt++) {
      await this.whenUp(signal);
      try {
        return await this.#request(method, params, signal);
      } catch (error) {
        if (!(error instanceof Lost) || attempt === retries) throw error;
      }
    }
  }

  #request(method, params, signal) {
    signal?.throwIfAborted();
    const id = this.#nextId++;
    this.#send({ id, method, params });
    const { promise, resolve, reject } = Promise.withResolvers();
    const withdraw = () => {
      this.notify('cancel', { id });
      reject(signal.reason);
    };
    this.#asked.set(id, { resolve, reject });
    signal?.addEventListener('abort', withdraw);
    return promise.finally(() => {
      this.#asked.delete(id);
      signal?.removeEventListener('abort', withdraw);
    });
  }

  #send(message) {
    const line = JSON.stringify({ jsonrpc: '2.0', ...message });
    if (line.length > MAX_LINE_CHARS) throw new Error('it is larger than the 16 MB that Spotter reads');
    if (!this.#child) throw new Lost(`Spotter's sidecar is down: ${this.cause}`);
    if (this.#child.stdin.writable) this.#child.stdin.write(`${line}\n`);
  }

  #spawn() {
    const [program, ...args] = this.command;
    // Its own process group keeps a terminal's Ctrl-C from it, so that it can finish the journal.
    const child = spawn(program, args, { env: this.environment, cwd: '/', detached: true });
    this.#child = child;
    this.#silence = 0;
    let lastWords = '';
    const lose = (cause) => this.#lose(child, cause);
    child.on('error', (error) => lose(`it could not be started (${error.message})`));
    child.on('close', (code, signal) =>
      lose(signal ? `it was killed by ${signal}` : `it exited with code ${code}${lastWords}`),
    );
    child.stdin.on('error', () => {}); // `close` follows
    createInterface({ input: child.stdout }).on('line', (line) => this.#receive(child, line));
    createInterface({ input: child.stderr }).on('line', (line) => {
      if (line) lastWords = ` (${line.slice(0, 200)})`;
      this.emit('stderr', line);
    });

    // Counting beats, not time, keeps a laptop's sleep from passing for a hang.
    this.#timer = setInterval(() => {
      if (++this.#silence * PING_MS >= (this.up ? PATIENCE_MS : START_MS)) lose('it stopped answering');
      else if (this.up && this.#silence > 1) this.#send({ id: 0, method: 'ping' });
    }, PING_MS).unref();

    this.#request('hello', this.hello)
      .then((answer) => {
        if (child !== this.#child) return;
        this.up = true;
        this.#upSince = Date.now();
        this.emit('up', answer);
      })
      .catch((error) => lose(error.message));
  }

  #receive(child, line) {
    if (child !== this.#child) return;
    let message;
    try {
      message = JSON.parse(line);
    } catch {}
    if (message?.jsonrpc !== '2.0') return this.#lose(child, 'it answered with something unreadable');
    this.#silence = 0;
    if (message.method === 'cancel') return this.#answering.get(message.params?.id)?.abort();
    if (message.method) return this.#answer(child, message);
    const asked = this.#asked.get(message.id);
    if (message.error) asked?.reject(new Error(message.error.message));
    else asked?.resolve(message.result);
  }

  async #answer(child, { id, method, params }) {
    const controller = new AbortController();
    const reply = (answer) => id !== undefined && child === this.#child && this.#send({ id, ...answer });
    if (id !== undefined) this.#answering.set(id, controller);
    try {
      reply({ result: (await this.handlers[method](params, controller.signal)) ?? null });
    } catch (error) {
      reply({ error: { code: -32603, message: String(error?.message ?? error).slice(0, 2000) } });
    } finally {
      if (this.#answering.get(id) === controller) this.#answering.delete(id);
    }
  }

  #lose(child, cause) {
    if (child !== this.#child) return;
    clearTimeout(this.#timer);
    child.kill('SIGKILL');
    const now = Date.now();
    if (this.up && now - this.#upSince > STABLE_MS) this.#failures = 0;
    this.#waitUntil = this.up ? now + PATIENCE_MS : Math.min(this.#waitUntil, now + PATIENCE_MS);
    this.#child = undefined;
    this.up = false;
    this.cause = cause;
    for (const { reject } of this.#asked.values()) reject(new Lost(`Spotter's sidecar went down: ${cause}`));
    for (const controller of this.#answering.values()) controller.abort();
    if (this.#stopping) return;
    this.emit('down', cause);
    const delay = BACKOFF_MS[Math.min(this.#failures++, BACKOFF_MS.length - 1)];
    this.#timer = setTimeout(() => this.#spawn(), delay);
  }
}
