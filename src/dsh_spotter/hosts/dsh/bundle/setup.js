// Gives each agent what the sidecar says it should have, before its first request.
const SECTION_ORDER = 900;
const CONNECT_MS = 20_000;

export function mountSetup(bridge) {
  bridge.ctx.on('agent/created', ({ agent, signal }) => setUp(bridge, bridge.watch(agent), signal));
  // A new sidecar may decide otherwise for a session that has not begun.
  bridge.on('ready', () => {
    for (const watch of bridge.watches.values()) {
      if (watch.given && !isChild(watch) && !watch.agent.session.requestHeader()) setUp(bridge, watch);
    }
  });
  // dsh waits for the first set-up only, and has collected the prompt and tools before any hook runs.
  const afterSetUp = async (_assembly, context, next) => {
    const pending = bridge.watches.get(context.agent?.id)?.settingUpAgain;
    if (!pending) return next();
    await pending;
    return bridge.ctx.get('systemPrompt').assemble(context);
  };
  bridge.ctx.on('system-prompt/assemble', afterSetUp, { prepend: true });
}

/** May be called again: what a supervisor gave before is taken back if its answer has changed. */
export function setUp(bridge, watch, signal) {
  const earlier = watch.setUp;
  const done = Promise.resolve(earlier).then(async () => {
    await askAndEquip(bridge, watch, signal);
    if (watch.setUp === done) watch.settingUpAgain = undefined;
  });
  watch.setUp = done;
  if (earlier) watch.settingUpAgain = done;
  return done;
}

async function askAndEquip(bridge, watch, signal) {
  try {
    const preset = bridge.ctx.get('agentPresets')?.composedPreset(watch.agent.ctx);
    const setups = await bridge.ask(watch, 'setup', { preset }, signal);
    watch.given ??= new Map();
    for (const [supervisor, given] of watch.given) {
      if (given.text === JSON.stringify(setups[supervisor])) continue;
      watch.given.delete(supervisor);
      for (const undo of given.undo) undo();
    }
    const fresh = Object.entries(setups).filter(([supervisor]) => !watch.given.has(supervisor));
    await Promise.all(fresh.map(([supervisor, setup]) => equip(bridge, watch, supervisor, setup)));
  } catch (error) {
    watch.given ??= new Map();
    bridge.fault(watch, `This agent could not be set up: ${error.message}.`);
    // A child that lacks its set-up also lacks its limits.
    if (isChild(watch)) {
      watch.unfit = `[spotter] This agent could not be set up (${error.message}), so it may run no tool.`;
    }
  }
}

const isChild = ({ agent }) => agent.session.header.origin === 'subagent';

// dsh silently ignores a persona, a tool filter and a temperature that are passed when a child starts.
async function equip(bridge, watch, supervisor, setup) {
  const { ctx, session } = watch.agent;
  const undo = [];
  watch.given.set(supervisor, { text: JSON.stringify(setup), undo });
  const section = (name, order, text) => ctx.systemPrompt.section({ name, order, text, interpolate: false });

  if (setup.prompt) undo.push(section(`spotter:${supervisor}`, SECTION_ORDER, setup.prompt));
  if (setup.persona) undo.push(section('deployment:persona-prefix', 0, setup.persona));
  undo.push(...setup.tools.map((tool) => offer(bridge, watch, tool)));
  if (setup.withheld.length) undo.push(...withhold(ctx, supervisor, setup.withheld));
  if (Object.keys(setup.sampling).length) {
    undo.push(ctx.on('agent/request', async (_, next) => ({ ...(await next()), ...setup.sampling })));
  }
  if (setup.sandbox) {
    const { setSandboxMode } = await load(bridge, 'dsh-sandbox-policy');
    setSandboxMode(session, setup.sandbox);
  }
  const reach = (server) =>
    connect(bridge, ctx, server, undo).catch((error) => {
      const cause = (error.cause ?? error).message;
      return bridge.ask(watch, 'unreachable', { supervisor, server: server.serverName, cause });
    });
  await Promise.all(setup.servers.map(reach));
}

/** A plain import finds the host's packages only from inside its own folder. */
const load = (bridge, name) => bridge.ctx.get('loader').import(`@deepseek-ai/${name}`);

function offer(bridge, watch, { name, description, parameters }) {
  return watch.agent.ctx.tools.register({
    name,
    description,
    parameters,
    output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
    // Never asked twice: the first attempt may have had its effect.
    execute: (args, { signal }) =>
      bridge.ask(watch, 'tool', { name, arguments: args }, signal, { retries: 0 }),
  });
}

function withhold(ctx, supervisor, names) {
  const restrictions = names.flatMap((name) => {
    try {
      return ctx.tools.restrict({ deny: [name] });
    } catch {
      return []; // It is absent, or in the agent's own scope, as `subagent` is on the web.
    }
  });
  const hide = ctx.on('system-prompt/assemble', async (_assembly, _context, next) => {
    const assembly = await next();
    return { ...assembly, tools: assembly.tools.filter(({ name }) => !names.includes(name)) };
  });
  const refuse = ctx.tools.guard(({ name }) =>
    names.includes(name) ? `[${supervisor}] This agent may not use ${name}.` : undefined,
  );
  return [...restrictions, hide, refuse];
}

async function connect(bridge, ctx, server, undo) {
  const client = ctx.plugin(await load(bridge, 'dsh-mcp-client'), { ...server, failOnStartupError: true });
  let timer;
  const silence = new Promise((_, reject) => {
    timer = setTimeout(reject, CONNECT_MS, new Error(`it did not answer in ${CONNECT_MS / 1000} s`));
  });
  const disconnect = () => void Promise.resolve(client.dispose()).catch(() => {});
  try {
    await Promise.race([client, silence]);
    undo.push(disconnect);
  } catch (error) {
    // Were it to connect later, the agent's tools would change under it.
    disconnect();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}
