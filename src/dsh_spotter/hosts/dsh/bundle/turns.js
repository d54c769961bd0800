// Steps and the finish. Advice fails open: whatever goes wrong here, the agent carries on.
import { randomUUID } from 'node:crypto';
import { slimMessage } from './slim.js';

export function mountTurns(bridge) {
  const { ctx } = bridge;

  ctx.on('agent/pre-step', async ({ agent, signal }, next) => {
    const decision = await next();
    if (decision.kind === 'reject') return decision;
    const watch = bridge.watch(agent);
    try {
      bridge.sendTools(watch);
      const answer = await bridge.ask(
        watch,
        'step',
        { messages: decision.messages.map(slimMessage) },
        signal,
      );
      if (Array.isArray(answer.passList)) watch.passList = answer.passList;
      if (answer.message) return { ...decision, messages: [...decision.messages, toMessage(answer.message)] };
    } catch (error) {
      if (!signal.aborted && bridge.link.up) bridge.fault(watch, `A step went unwatched: ${error.message}.`);
    }
    return decision;
  });

  ctx.on('agent/turn-stopping', async ({ agent, signal }) => {
    // A queued prompt waits for this turn to end, so the human has already spoken.
    if (agent.inbox.hasPending) return;
    const watch = bridge.watch(agent);
    watch.hold = new AbortController();
    const released = AbortSignal.any([signal, watch.hold.signal]);
    try {
      const { message } = await bridge.ask(watch, 'finish', {}, released);
      // Steering after a cancel would start a new turn.
      if (message && !released.aborted) agent.steer(toMessage(message));
    } catch (error) {
      if (!released.aborted) bridge.fault(watch, `The turn ended unchecked: ${error.message}.`);
    } finally {
      watch.hold = undefined;
    }
  });

  ctx.on('agent/inbox/inserted', ({ agent }) => bridge.watches.get(agent.id)?.hold?.abort());

  bridge.link.handlers.wake = ({ session, message }) => {
    const agent = bridge.watches.get(session)?.agent;
    // A one-shot host is already exiting when its agent is idle, and would lose the message.
    if (agent?.status !== 'idle' || ctx.get('headlessStartup')) return false;
    agent.steer(toMessage(message));
    return true;
  };
}

/** A message without an id works live, but corrupts the stored session. */
function toMessage({ text, source }) {
  if (typeof text !== 'string' || source?.kind !== 'spotter') throw new Error('the answer was not a message');
  return { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source };
}
