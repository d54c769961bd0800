// Times Spotter's gate from inside the host: one listener runs before the bridge's, and one after.
import { writeFileSync } from 'node:fs';

export function apply(ctx, { file }) {
  const times = [];
  let start;
  const before = (_, next) => {
    start = performance.now();
    return next();
  };
  ctx.on('agent/created', () => void ctx.on('tools/pre-execute', before, { prepend: true }));
  ctx.on('tools/pre-execute', (_, next) => {
    times.push(performance.now() - start);
    return next();
  });
  ctx.effect(() => () => writeFileSync(file, JSON.stringify(times)));
}
