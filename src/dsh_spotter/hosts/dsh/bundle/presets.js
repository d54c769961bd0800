// Each team configuration as an agent preset. They all copy `standard`: the team reads only the id.
import { setUp } from './setup.js';

const PREFIX = 'spotter-team-';
const REGISTRY = 'agent-preset-registry';
const KEPT = 'Kept so that its sessions can be resumed.';

export function mountPresets(bridge) {
  bridge.ctx.inject(['agentPresets', 'sessionController', 'settings', 'loader'], (scope) => {
    const presets = new Presets(bridge, scope);
    let queue = Promise.resolve();
    const update = () => {
      queue = queue.then(() => presets.update()).catch((error) => presets.complain(error));
    };
    // The page makes a session ahead of its first prompt, and to the user that one is still new.
    const renew = (watch) => {
      const isTop = watch && watch.agent.session.header.origin !== 'subagent';
      if (isTop && bridge.isBlank(watch.agent)) setUp(bridge, watch);
    };
    const onConfigured = () => {
      bridge.watches.forEach(renew);
      update();
    };
    scope.on('agent-preset/selected', (session) => renew(bridge.watches.get(session)));
    scope.effect(() => {
      bridge.on('ready', update).on('configured', onConfigured);
      update();
      return async () => {
        bridge.off('ready', update).off('configured', onConfigured);
        await queue;
        await presets.clear();
      };
    });
  });
}

class Presets {
  /** `{words, unregister}`, by id. */
  #own = new Map();
  #default;
  #bridge;
  #ctx;

  constructor(bridge, ctx) {
    this.#bridge = bridge;
    this.#ctx = ctx;
  }

  async update() {
    const { link } = this.#bridge;
    // Until the sidecar has read the config, sessions still have to start and resume.
    const teams = link.up ? await link.ask('page', { question: 'presets' }).catch(() => null) : null;
    if (!teams && this.#own.size) return;
    const wanted = new Map();
    for (const [id, { name, roles }] of Object.entries(teams?.presets ?? {})) {
      // The host does not translate a custom preset's words, and role names need no translation.
      const description = roles.join(' · ');
      wanted.set(id, { name: name ? `Spotter team · ${name}` : 'Spotter team', description });
    }
    await this.#register(wanted);
    if (teams) await this.#leaveDeleted(teams);
    for (const id of await this.#used()) {
      const name = `${teams ? 'Former ' : ''}Spotter team (${id.slice(PREFIX.length)})`;
      if (!wanted.has(id)) wanted.set(id, { name, description: KEPT, order: 1000 });
    }
    await this.#register(wanted);
    await this.clear((id) => !wanted.has(id));
    // An open page reloads its list of presets on this event, and on no other.
    const revision = this.#ctx.settings.describe().find(({ ns }) => ns === REGISTRY)?.revision;
    this.#ctx.emit('settings/document-updated', REGISTRY, revision);
  }

  async clear(matches = () => true) {
    for (const [id, { unregister }] of this.#own) {
      if (!matches(id)) continue;
      this.#own.delete(id);
      await unregister();
    }
  }

  complain(error) {
    this.#bridge.tell('', 'warning', `[spotter] The teams' presets could not be updated: ${error.message}`);
  }

  async #register(wanted) {
    const { agentPresets, loader } = this.#ctx;
    const rows = [...loader.entries()].map(({ options }) => options);
    const { plugins } = rows.find(({ id }) => id === 'preset-standard').config;
    for (const [id, about] of wanted) {
      const old = this.#own.get(id);
      const words = JSON.stringify(about);
      // An uninstall leaves a row for each id that a session used, and that row serves as well as ours.
      if (old?.words === words || rows.some((row) => !row.disabled && row.config?.id === id)) continue;
      // Both take effect before they yield, so a renamed preset is never missing.
      const [, unregister] = await Promise.all([
        old?.unregister(),
        agentPresets.register({ id, order: 100, ...about, plugins: structuredClone(plugins) }),
      ]);
      this.#own.set(id, { words, unregister });
    }
  }

  /** Moves the host's default, and sessions that have not begun, off a team that is no longer meant. */
  async #leaveDeleted(teams) {
    const { agentPresets, settings } = this.#ctx;
    const isDeleted = (id) => id?.startsWith(PREFIX) && !(id in teams.presets);
    const before = agentPresets.defaultId;
    // A default preset overrules `team.use`, so one of ours follows when that changes.
    const overruled =
      this.#default !== undefined && this.#default !== teams.default && before.startsWith(PREFIX);
    this.#default = teams.default;
    if (isDeleted(before) || overruled)
      await settings.mutate(REGISTRY, [{ op: 'unset', path: ['selectedDefault'] }]);
    for (const { agent } of this.#bridge.watches.values()) {
      const id = agentPresets.composedPreset(agent.ctx);
      if (this.#bridge.isBlank(agent) && (isDeleted(id) || (overruled && id === before))) {
        await agentPresets.select(agent, agentPresets.defaultId);
      }
    }
  }

  /** Without its preset a session cannot resume, and without the default none can start. */
  async #used() {
    const { items } = await this.#ctx.sessionController.list({}, new AbortController().signal);
    const ids = items.map(({ projections }) => projections?.values.agentPreset);
    return [this.#ctx.agentPresets.defaultId, ...ids].filter((id) => id?.startsWith(PREFIX));
  }
}
