// The host's subagents, lent to the sidecar.
import { textOf } from './slim.js';

const MESSAGE_CHARS = 200_000;

export function mountChildren(bridge) {
  const { ctx, link, watches } = bridge;
  const subagents = () => ctx.get('subagents');
  const agentOf = (session) => watches.get(session).agent;

  link.handlers.startChild = async ({ session, child, label, task, provider, model, effort }, signal) => {
    const request = {
      parent: agentOf(session),
      prompt: [{ type: 'text', text: task }],
      maxDepth: subagents().resolveMaxDepth(),
      // Without the key, the child would inherit its parent's effort.
      agentOptions: { provider, model, reasoningEffort: effort ?? undefined },
    };
    const spec = { provider: 'spawn', delivery: 'parent', childId: child, label, request, signal };
    await subagents().startActivation(spec);
  };
  link.handlers.waitForChildren = ({ session }) => subagents().waitForChildren(agentOf(session));
  link.handlers.cancelChildren = ({ session, children }) =>
    subagents().drainChildren(agentOf(session), children);
  link.handlers.lastMessage = async ({ child }, signal) => {
    const observation = await ctx.get('sessionQuery').observeSession(child, { signal });
    const own = observation.events.slice(observation.inheritedEventCount);
    observation[Symbol.dispose]();
    const said = own.filter(({ type }) => type === 'assistant/message');
    return said.map(({ data }) => textOf(data.message.content, MESSAGE_CHARS)).findLast(Boolean) ?? '';
  };

  reportChildren(bridge);
}

/**
 * A session's log cannot say which children are at work: it holds no word of a child that the human
 * revives, or of one that died with the last process. So the sidecar is told, whole, at each change.
 */
function reportChildren(bridge) {
  const report = (watch) => {
    const children = [...(watch.children?.values() ?? [])];
    // A report that is lost with the sidecar is made again when it is back.
    bridge.ask(watch, 'children', { children }, undefined, { retries: 0 }).catch(() => {});
  };
  const update = (watch, id, change) => {
    watch.children ??= new Map();
    watch.children.set(id, { id, ...watch.children.get(id), ...change });
    if (watch.open) report(watch);
  };

  bridge.on('ready', () => bridge.watches.forEach(report));
  bridge.ctx.on('agent/created', ({ agent }) => {
    const watch = bridge.watch(agent);
    agent.ctx.on('subagent/start', ({ id }) => update(watch, id, { stopReason: undefined }));
    agent.ctx.on('subagent/end', ({ id, stopReason }) => update(watch, id, { stopReason }));
    report(watch);
  });
  bridge.ctx.on('session/event', ({ id }, { type, data }) => {
    const watch = type === 'subagent/catalog' && bridge.watches.get(id);
    if (watch?.children?.has(data.childId)) update(watch, data.childId, { label: data.label });
  });
}
