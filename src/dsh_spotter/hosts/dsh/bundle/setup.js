// Gives each agent what the sidecar says it should have, before its first request.
const SECTION_ORDER = 900;

export function mountSetup(bridge) {
  bridge.ctx.on('agent/created', async ({ agent, signal }) => {
    const watch = bridge.watch(agent);
    try {
      await equip(bridge, watch, await bridge.ask(watch, 'setup', {}, signal));
    } catch (error) {
      bridge.fault(watch, `This agent could not be set up: ${error.message}.`);
      // A child that lacks its set-up also lacks its limits.
      if (agent.session.header.origin === 'subagent') {
        watch.unfit = `[spotter] This agent could not be set up (${error.message}), so it may run no tool.`;
      }
    }
  });
}

async function equip(bridge, watch, { prompts, tools }) {
  const { ctx } = watch.agent;
  for (const [name, text] of Object.entries(prompts)) {
    ctx.systemPrompt.section({ name: `spotter:${name}`, order: SECTION_ORDER, text, interpolate: false });
  }
  for (const { name, description, parameters } of tools) {
    ctx.tools.register({
      name,
      description,
      parameters,
      output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
      // Never asked twice: the first attempt may have had its effect.
      execute: (args, { signal }) =>
        bridge.ask(watch, 'tool', { name, arguments: args }, signal, { retries: 0 }),
    });
  }
}
