// Lends a booted host's models to the process that started it, over JSON-RPC lines. No agent runs.
import { createInterface } from 'node:readline';
import { mountModels } from './bundle/models.js';

export function apply(ctx) {
  const link = { handlers: {} };
  const running = new Map();
  mountModels({ ctx, link });

  const answer = async ({ id, method, params }) => {
    if (method === 'cancel') return running.get(params.id)?.abort();
    running.set(id, new AbortController());
    const reply = await link.handlers[method](params, running.get(id).signal).then(
      (result) => ({ result }),
      (error) => ({ error: { message: String(error?.message ?? error) } }),
    );
    running.delete(id);
    process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, ...reply })}\n`);
  };

  ctx.get('appReady').onReady(() => {
    createInterface({ input: process.stdin })
      .on('line', (line) => answer(JSON.parse(line)))
      .on('close', () => process.kill(process.pid, 'SIGTERM'));
  });
}
