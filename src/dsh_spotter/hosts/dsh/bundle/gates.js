// Tool calls and approval requests. Whatever goes wrong here, the call goes to the human.
import { textOf } from './slim.js';

const NO_HUMAN = 'No human can be asked here, so the call did not run.';
const text = (value) => ({ type: 'text', text: value });

export function mountGates(bridge) {
  const { ctx } = bridge;
  const gated = new WeakSet();

  // Prepended, because a listener that allows skips the rest, and the web's answerer never passes on.
  ctx.on(
    'tools/pre-execute',
    (exec, next) => {
      gated.add(exec);
      return exec.agent ? beforeCall(bridge, exec, next) : next();
    },
    { prepend: true },
  );
  ctx.on('approval/request', (request, next) => onApproval(bridge, request, next), { prepend: true });
  ctx.on('tools/post-execute', (exec, result, next) => afterCall(bridge, exec, result, next));
  ctx.on('tools/result', (exec) => {
    const calls = bridge.watches.get(exec.agent?.id)?.calls;
    const abort = calls?.get(exec.callId)?.abort;
    calls?.delete(exec.callId);
    if (abort) queueMicrotask(() => exec.agent.cancel({ kind: 'hook', reason: abort }));
  });
  ctx.inject(['tools'], (scope) => {
    scope.tools.guard((exec) =>
      gated.has(exec) ? undefined : '[spotter] Another plugin let this call past Spotter, so it did not run.',
    );
  });
}

async function beforeCall(bridge, exec, next) {
  const watch = bridge.watch(exec.agent);
  const call = { exec, notes: [] };
  watch.calls.set(exec.callId, call);
  if (watch.unfit) return deny(call, watch.unfit);

  let answer;
  try {
    answer = checked(await bridge.ask(watch, 'gate', describe(bridge, exec), exec.signal), 'pass deny ask');
    for (const { drop, put, note } of answer.rewrites) {
      const kept = Object.entries(exec.arguments).filter(([key]) => !drop.includes(key));
      // The object is frozen, but the field is not. The log and the model keep the original.
      exec.arguments = Object.freeze({ ...Object.fromEntries(kept), ...put });
      if (note) call.notes.push(note);
    }
  } catch (error) {
    if (exec.signal.aborted) return { kind: 'cancel' };
    if (watch.passList.includes(exec.name) && !bridge.sensitive.test(JSON.stringify(exec.arguments))) {
      return next();
    }
    answer = undecided(bridge, watch, call, error);
  }

  call.wantsResult = answer.wantsResult;
  if (answer.abortTurn) call.abort = answer.reason;
  if (answer.kind === 'deny') return deny(call, answer.reason);
  const others = await next();
  if (answer.kind === 'pass' || others.kind === 'deny' || others.kind === 'cancel') return others;
  call.asked = answer.reason;
  if (answer.atApproval) return others;
  // Stands unless a human answers: under policy `never`, dsh says that the user rejected the call.
  call.refusal = `${answer.reason} ${NO_HUMAN}`;
  return { kind: 'ask', reason: answer.reason };
}

async function onApproval(bridge, request, next) {
  const watch = bridge.watch(request.agent);
  const call = watch.calls.get(request.callId) ?? {};
  let answer = { kind: 'ask', reason: call.asked };
  if (!call.asked) {
    try {
      const about = call.exec
        ? describe(bridge, call.exec)
        : { callId: '', name: request.toolName, arguments: {} };
      const question = { ...about, reason: request.reason };
      answer = checked(await bridge.ask(watch, 'approval', question, request.signal), 'pass allow deny ask');
    } catch (error) {
      if (request.signal?.aborted) return 'cancelled';
      answer = undecided(bridge, watch, call, error);
    }
  }
  if (answer.kind === 'pass') return next();
  if (answer.kind === 'allow') return 'allowed-once';
  if (answer.kind === 'deny') {
    call.refusal = answer.reason;
    if (answer.abortTurn) call.abort = answer.reason;
    return 'rejected';
  }
  explain(request, answer.reason);
  const outcome = await next();
  call.refusal = outcome === 'unavailable' ? `${answer.reason} ${NO_HUMAN}` : undefined;
  return outcome;
}

async function afterCall(bridge, exec, result, next) {
  const decision = await next();
  const watch = bridge.watches.get(exec.agent?.id);
  const call = watch?.calls.get(exec.callId);
  if (!call) return decision;
  if (call.wantsResult) {
    const question = { ...describe(bridge, exec), text: textOf(result.content), isError: result.isError };
    const note = await bridge.ask(watch, 'result', question, exec.signal).catch(() => '');
    if (note && typeof note === 'string') call.notes.push(note);
  }
  const refusal = result.isError ? call.refusal : undefined;
  // In Code Mode the model reads only the outer result, and the program may swallow a denial.
  if (exec.parent) watch.calls.get(exec.rootCallId)?.notes.push(...[refusal ?? [], call.notes].flat());
  if (!refusal && !call.notes.length) return decision;

  const content = refusal
    ? [text(`Error: ${refusal}`)]
    : (decision.feedback ?? decision.content ?? result.content);
  const said = textOf(content);
  const notes = [...new Set(call.notes)].filter((note) => !said.includes(note)).map(text);
  const { additionalContexts } = decision;
  // Only `block` also replaces the error that is thrown into a Code Mode program.
  if (refusal || decision.kind === 'block') {
    return { kind: 'block', feedback: [...content, ...notes], additionalContexts };
  }
  return 'value' in decision
    ? decision
    : { kind: 'accept', content: [...content, ...notes], additionalContexts };
}

function describe(bridge, exec) {
  const parameters = bridge.ctx.get('tools').get(exec.name, exec.agent)?.parameters;
  return {
    callId: exec.callId,
    name: exec.name,
    arguments: exec.arguments ?? {},
    parent: exec.parent ? exec.rootCallId : undefined,
    escalates: Boolean(parameters?.properties?.sandbox_permissions),
  };
}

function checked(answer, kinds) {
  const known = kinds.split(' ').includes(answer?.kind);
  if (known && (answer.kind === 'pass' || typeof answer.reason === 'string')) return answer;
  throw new Error("the sidecar's answer was not a decision");
}

function undecided(bridge, watch, { exec }, error) {
  const reason = `Spotter could not check this call: ${error.message}.`;
  bridge.fault(watch, reason);
  bridge.incident(watch, 'ask', { tag: 'spotter', tool: exec?.name, reason }, exec?.callId);
  bridge.emit('feed', { event: 'unchecked', session: watch.id, tool: exec?.name });
  return { kind: 'ask', reason: `[spotter] ${reason}` };
}

function deny(call, reason) {
  call.refusal = reason;
  return { kind: 'deny', reason };
}

/** Puts our reason beside the host's own, where the human reads the request. */
function explain(request, reason) {
  if (request.reason === reason || Object.isFrozen(request)) return;
  const shown = Object.entries(request.displayReason ?? { en: request.reason ?? '' });
  request.displayReason = Object.fromEntries(
    shown.map(([locale, own]) => [locale, `${own}\n${reason}`.trim()]),
  );
  request.reason = `${request.reason ?? ''}\n${reason}`.trim();
}
