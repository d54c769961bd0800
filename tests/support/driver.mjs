// Lets a test reach into a running dsh, since only the web UI sends slash commands, or a prompt mid-turn.
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

export function apply(ctx, { portFile }) {
  const server = createServer(async (request, response) => {
    const { session, line } = JSON.parse(await text(request));
    const agent = ctx.get('agents').get(session);
    if (!line.startsWith('/')) {
      const content = [{ type: 'text', text: line }];
      agent.followup({ id: crypto.randomUUID(), role: 'user', content, source: { kind: 'user' } });
      return response.end('{"kind": "success"}');
    }
    const done = await ctx.get('commands').execute(agent, line, [], new AbortController().signal);
    response.end(JSON.stringify(done?.result ?? null));
  });
  server.listen(0, '127.0.0.1', () => writeFileSync(portFile, String(server.address().port))).unref();
  ctx.effect(() => () => server.close());
}
