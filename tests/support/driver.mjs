// Lets a test reach into a running dsh, since only the web UI sends slash commands.
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

export function apply(ctx, { portFile }) {
  const server = createServer(async (request, response) => {
    const { session, line } = JSON.parse(await text(request));
    const agent = ctx.get('agents').get(session);
    const done = await ctx.get('commands').execute(agent, line, [], new AbortController().signal);
    response.end(JSON.stringify(done?.result ?? null));
  });
  server.listen(0, '127.0.0.1', () => writeFileSync(portFile, String(server.address().port))).unref();
  ctx.effect(() => () => server.close());
}
