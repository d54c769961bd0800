// Asks a booted host about itself, writes the answers to a file, and ends the host. No model is called.
import { writeFileSync } from 'node:fs';
import { mountModels } from './bundle/models.js';

export function apply(ctx, { file }) {
  ctx.get('appReady').onReady(async () => {
    const answers = {};
    const ask = async ([name, question]) => {
      try {
        answers[name] = { value: await question(ctx) };
      } catch (error) {
        answers[name] = { error: String(error?.message ?? error) };
      }
    };
    await Promise.all(Object.entries({ catalogue, route, sandbox, bridge }).map(ask));
    writeFileSync(file, JSON.stringify(answers));
    // Asked to exit, sdk and acp go on waiting for input. A signal cleans up as well, and then ends them.
    process.kill(process.pid, 'SIGTERM');
  });
}

// The bridge's own reading of the catalogue, which has to work even where the bridge does not.
function catalogue(ctx) {
  const link = { handlers: {} };
  mountModels({ ctx, link });
  return link.handlers.catalogue();
}

// Where each client names its model, as in sdk-minimal, the first one stands in for the default.
async function route(ctx) {
  const chosen = ctx.get('agentDefaultModel')?.currentSelection();
  if (chosen) return chosen;
  const providers = await catalogue(ctx);
  const first = providers.find(({ models }) => models.length) ?? providers[0];
  if (!first) throw new Error('the profile has no model provider');
  return { provider: first.id, model: first.models[0]?.id ?? '' };
}

async function sandbox(ctx) {
  const policy = ctx.get('sandboxPolicy').resolve({});
  await ctx.get('sandbox').confine(['true'], { ...policy, mode: 'read-only' });
  return policy.mode;
}

async function bridge(ctx) {
  const link = ctx.get('spotter')?.link;
  if (!link) throw new Error('dsh did not mount the bridge');
  // Hooks wait out several restarts. One failed start is answer enough here.
  const failed = new Promise((_, reject) =>
    link.once('down', (cause) => reject(new Error(`the sidecar is down: ${cause}`))),
  );
  await Promise.race([link.whenUp(), failed]);
  const start = performance.now();
  await link.ask('ping', {});
  return performance.now() - start;
}
