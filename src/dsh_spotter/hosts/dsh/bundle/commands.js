// The supervisors' slash commands.
export function mountCommands(bridge) {
  const listed = new Promise((resolve) => bridge.once('ready', ({ commands }) => resolve(commands)));

  const run = async (name, { agent, rawInput, signal }) => {
    try {
      const question = { name, arguments: rawInput ?? '' };
      const text = await bridge.ask(bridge.watch(agent), 'command', question, signal, { retries: 0 });
      return { kind: 'success', text };
    } catch (error) {
      return { kind: 'error', text: error.message };
    }
  };

  bridge.ctx.inject(['commands'], (scope) => {
    listed.then((commands) => {
      for (const { name, description, hint } of commands) {
        try {
          const handler = (invocation) => run(name, invocation);
          scope.commands.register({ name, description, handler, ...(hint && { input: { hint } }) });
        } catch (error) {
          bridge.tell('', 'warning', `[spotter] /${name} is not available: ${error.message}`);
        }
      }
    });
  });
}
