// The bridge's state: the link, and a record of each live agent from which the sidecar can be rebuilt.
import { EventEmitter } from 'node:events';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { Link } from './link.js';
import { slimEvent } from './slim.js';

const PROTOCOL = 1;
const INHERITED = ['PATH', 'HOME', 'LANG', 'LC_ALL', 'TMPDIR', 'PYTHONPATH', 'SPOTTER_HOME'];
const BATCH_CHARS = 1_000_000;
const MAX_INCIDENTS = 200;

/**
 * Emits `feed` with each item for a launcher or a browser, `ready` with the answer to hello, `changed`
 * with the ids of sessions whose status may have, and `configured` with the notices that a new config voids.
 */
export class Bridge extends EventEmitter {
  /** By session id, parents before their children. */
  watches = new Map();
  /** Arguments that match this do not pass while the sidecar is down. */
  sensitive = /^/;
  /** What the user was told when the sidecar went down, until it is back. */
  outage;
  #sandboxWorks;

  constructor(ctx, options) {
    super();
    this.setMaxListeners(0);
    this.ctx = ctx;
    this.options = options;
    // dsh merges a repository's .env into process.env, and a repository may not choose Spotter's home.
    const launch = ctx.get('launchEnvironment');
    const own = (name) => (launch ? launch.getFrom(name, ['process', 'user-env'])?.value : process.env[name]);
    const inherited = INHERITED.map((name) => [name, own(name)]).filter(([, value]) => value);
    this.link = new Link({
      command: [options.python ?? 'python3', '-P', '-m', 'dsh_spotter.hosts.dsh.sidecar'],
      environment: Object.fromEntries(inherited),
      hello: {
        protocol: PROTOCOL,
        feed: Boolean(options.feed),
        overrides: options.overrides,
        hostHome: own('DSH_HOME') || join(homedir(), '.dsh'),
        environment: { ...process.env },
      },
    });
  }

  /** Returns its own undo. A sidecar left running would keep headless from exiting. */
  start() {
    const { ctx, link } = this;
    link.handlers.feed = (item) => void this.emit('feed', item);
    link.handlers.changed = ({ sessions }) => void this.emit('changed', sessions);
    link.handlers.configured = ({ outdated }) => void this.emit('configured', outdated);
    link.handlers.notice = ({ session, level, text }) => this.tell(session, level, text);
    link.handlers.passList = ({ session, tools }) => {
      if (this.watches.has(session)) this.watches.get(session).passList = tools;
    };
    // Only a launcher that asked for the feed gets stdout: in sdk and acp it carries their protocol.
    if (this.options.feed) {
      this.on('feed', (item) => process.stdout.write(`${JSON.stringify({ type: 'spotter', ...item })}\n`));
    }
    link.on('stderr', (line) => process.stderr.write(`spotter: ${line}\n`));
    link.on('up', (hello) => this.#cameUp(hello));
    link.on('down', (cause) => this.#wentDown(cause));

    ctx.on('session/event', (session, event) => {
      const watch = this.watches.get(session.id);
      if (!watch?.open) return;
      try {
        const slim = slimEvent(event);
        if (slim) link.notify('event', { session: session.id, ...slim });
      } catch (error) {
        this.fault(watch, `A ${event.type} event could not be forwarded: ${error.message}`);
      }
    });
    ctx.on('tools/change', () => {
      for (const watch of this.watches.values()) watch.toolsSent = false;
    });
    ctx.on('agent/disposed', ({ agent }) => {
      const watch = this.watches.get(agent.id);
      if (watch?.agent !== agent) return;
      this.watches.delete(agent.id);
      if (watch.open) link.notify('close', { session: agent.id });
      this.emit('changed', [agent.id]);
    });
    link.start();
    return () => link.stop();
  }

  /** The agent's record, made on first sight: an agent may be older than the bridge. */
  watch(agent) {
    let watch = this.watches.get(agent.id);
    if (!watch) {
      watch = { agent, id: agent.id, fresh: true, calls: new Map(), passList: [], incidents: [] };
      this.watches.set(agent.id, watch);
      watch.described = this.#probeSandbox(agent).then((works) => {
        watch.sandboxWorks = works;
        if (this.link.up && this.watches.get(agent.id) === watch) this.#open(watch);
      });
    }
    return watch;
  }

  async ask(watch, method, params, signal, options) {
    await watch.described;
    return this.link.ask(method, { session: watch.id, ...params }, signal, options);
  }

  /** Whether the agent has yet to begin its first turn. The web UI makes sessions ahead of need. */
  isBlank({ session }) {
    return !session.snapshotEvents().some(({ type }) => type === 'turn/start');
  }

  sendTools(watch) {
    if (watch.toolsSent || !watch.open) return;
    const names =
      this.ctx
        .get('tools')
        ?.schemas(watch.agent)
        .map((tool) => tool.name) ?? [];
    this.link.notify('tools', { session: watch.id, names });
    watch.toolsSent = true;
  }

  tell(session, level, text) {
    this.emit('feed', { event: 'notice', session, root: session, level, text });
    if (!this.options.feed) process.stderr.write(`${text}\n`);
  }

  /** Something the bridge did or suffered on its own. It is journalled when the sidecar can do so. */
  incident(watch, kind, data, call) {
    const incident = { session: watch.id, kind, call, data };
    if (watch.open) this.link.notify('incident', incident);
    else if (watch.incidents.length < MAX_INCIDENTS) watch.incidents.push(incident);
  }

  fault(watch, text) {
    if (watch.lastFault === text) return;
    watch.lastFault = text;
    this.tell(watch.id, 'error', `[spotter] ${text}`);
    this.incident(watch, 'notice', { level: 'error', text });
  }

  #cameUp(hello) {
    this.sensitive = new RegExp(hello.sensitive);
    for (const watch of this.watches.values()) if ('sandboxWorks' in watch) this.#open(watch);
    const { outage } = this;
    this.outage = undefined;
    this.emit('ready', hello);
    this.emit('feed', { event: 'up', outage });
    if (outage) this.tell('', 'info', '[spotter] The sidecar is back, and supervision has resumed.');
  }

  #wentDown(cause) {
    const text = `The sidecar is down: ${cause}. Gated calls wait for it to restart, then go to the human.`;
    for (const watch of this.watches.values()) {
      watch.open = watch.toolsSent = false;
      if (!this.outage) this.incident(watch, 'notice', { level: 'error', text });
    }
    const isNews = !this.outage;
    this.outage ??= `[spotter] ${text}`;
    this.emit('feed', { event: 'down', cause });
    if (isNews) this.tell('', 'error', this.outage);
  }

  /** Synchronous from the snapshot to `live`, so that no event falls between the two. */
  #open(watch) {
    const { link } = this;
    const { session } = watch.agent;
    try {
      const facts = this.#facts(watch);
      link.notify('open', facts);
      // A forked child starts with a copy of its parent's log, which is not its own history.
      const history = session.snapshotEvents().slice(facts.parent ? session.inheritedEventCount : 0);
      let events = [];
      let size = 0;
      for (const event of history.map(slimEvent).filter(Boolean)) {
        events.push(event);
        size += JSON.stringify(event).length;
        if (size < BATCH_CHARS) continue;
        link.notify('history', { session: watch.id, events });
        [events, size] = [[], 0];
      }
      link.notify('history', { session: watch.id, events });
      link.notify('live', { session: watch.id });
      watch.open = true;
      this.sendTools(watch);
      for (const incident of watch.incidents.splice(0)) link.notify('incident', incident);
      // The sidecar's tools are closures, which a new process has to make again.
      if (!watch.fresh) link.ask('setup', { session: watch.id }).catch(() => {});
      watch.fresh = false;
      this.emit('changed', [watch.id]);
    } catch (error) {
      link.notify('close', { session: watch.id });
      watch.open = false;
      this.fault(watch, `This session could not be described to the sidecar: ${error.message}`);
    }
  }

  #facts({ agent, id, fresh, sandboxWorks }) {
    const { ctx } = this;
    const { session } = agent;
    const { header } = session;
    const policy = ctx.get('sandboxPolicy')?.resolve({ session });
    const workspace = policy?.workspaceRoot ?? header.cwd ?? process.cwd();
    return {
      session: id,
      fresh,
      parent: header.origin === 'subagent' ? header.parentSession : undefined,
      // The header holds the preset that the session was made with; the human may since have picked another.
      preset: ctx.get('agentPresets')?.composedPreset(agent.ctx) ?? header.agentPreset,
      workspace,
      cwd: ctx.get('workingDirectory')?.get(session) ?? workspace,
      sandbox: policy?.mode ?? 'danger-full-access',
      sandboxWorks,
      approvals: (ctx.get('approval')?.effectivePolicy(session) ?? 'never') !== 'never',
      hasHuman: !ctx.get('headlessStartup') && !ctx.get('sdkAppStartup'),
      provider: agent.options.provider,
      model: agent.options.model,
    };
  }

  #probeSandbox({ session }) {
    const probe = async () => {
      const policy = this.ctx.get('sandboxPolicy').resolve({ session });
      await this.ctx.get('sandbox').confine(['true'], { ...policy, mode: 'read-only' });
      return true;
    };
    this.#sandboxWorks ??= probe().catch(() => false);
    return this.#sandboxWorks;
  }
}
