// The session events that the sidecar reads, less the bulk that it does not.
const RESULT_CHARS = 32_768;
const TEXT_CHARS = 4_000_000;

function clip(text, limit) {
  return text.length <= limit ? text : `${text.slice(0, limit / 2)}\n[…]\n${text.slice(-limit / 2)}`;
}

export function textOf(content, limit = RESULT_CHARS) {
  const texts = (content ?? []).filter((block) => block.type === 'text').map((block) => block.text);
  return clip(texts.join('\n'), limit);
}

const only = (content, limit) => [{ type: 'text', text: textOf(content, limit) }];
const whole = (data) => data;

export function slimMessage({ content, source }) {
  return { source, content: only(content, source.kind === 'user' ? TEXT_CHARS : RESULT_CHARS) };
}

const SLIM = {
  'turn/start': whole,
  'turn/end': ({ reason }) => ({ reason: { kind: reason.kind } }),
  'step/start': whole,
  'user/message': slimMessage,
  'assistant/message': ({ message }) => ({ message: { content: only(message.content) } }),
  'tool/call': (data) => (data.arguments.length > TEXT_CHARS ? { ...data, arguments: '{}' } : data),
  'tool/result': ({ message: { toolCallId, content, isError } }) => ({
    message: { toolCallId, isError, content: only(content) },
  }),
  'tool/ptc-dispatch-start': (data) =>
    JSON.stringify(data).length > TEXT_CHARS ? { ...data, arguments: {} } : data,
  'tool/ptc-dispatch': ({ subCallId, content, isError }) => ({ subCallId, isError, content: only(content) }),
  'todo/write': whole,
  'approval/asked': ({ id, callId }) => ({ id, callId }),
  'approval/decided': whole,
  'approval/policy': whole,
  'sandbox/mode': whole,
  'plan/mode': whole,
  'working-directory/change': whole,
  'request/header': ({ header }) => ({ header: { config: header.config } }),
};

/** The event as the sidecar gets it, or undefined if it has no use for it. */
export function slimEvent({ type, seq, data }) {
  return Object.hasOwn(SLIM, type) ? { type, seq, data: SLIM[type](data) } : undefined;
}
