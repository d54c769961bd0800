// Spotter in the conversation. Notes and denials are read from dsh's own log, so they need no sidecar.
import { h, primitives } from './host.js';
import { Banner, describeDenial, describeNote, Entry } from './parts.js';
import { ask, bridgeState } from './remote.js';
import { t } from './speech.js';

export const CHAT_KIND = 'spotter';

const OTHER_TAGS = ['spotter', 'auto-review-fallback', 'auto-review-never'];
const TAGGED = /^(Error: )?\[([a-z][a-z0-9-]*(?::[a-z]+)?|sandbox: stripped[^\]]*)\] ?(.*)$/s;
const SUBJECT_KEYS = ['command', 'file_path', 'path', 'url', 'pattern', 'code'];
const LEVEL_TONES = { info: 'info', warning: 'warning', error: 'danger' };
const NOTICES_SHOWN = 3;

/** Tells dsh's chat which events are ours, and what to make of them. */
export function chatDefinition(supervisors) {
  const tags = new Set([...supervisors, ...OTHER_TAGS]);
  // dsh runs these while it builds the whole chat, outside any error boundary.
  const safely =
    (read) =>
    (...values) => {
      try {
        return read(...values) ?? null;
      } catch (error) {
        console.error('Spotter could not read a chat event.', error);
        return null;
      }
    };
  return {
    kind: CHAT_KIND,
    target: 'chat',
    match: safely(match),
    start: () => ({}),
    update: () => ({}),
    buildViewNode: safely((context) => buildNode(context, tags)),
  };
}

function match({ type, data, surfaceOp }) {
  // dsh logs a message or a result a second time when it compacts it.
  if (surfaceOp?.op === 'replace') return null;
  // `exclusive` keeps dsh from also drawing its "Execution requested" card for a note that wakes the agent.
  if (type === 'user/message' && data.source.kind === 'spotter') {
    return { id: `message:${data.id}`, role: 'start', exclusive: true };
  }
  if (type === 'tool/call') return { id: `call:${data.callId}`, role: 'start' };
  if (type === 'tool/result') return { id: `call:${data.message.toolCallId}`, role: 'update' };
  if (type === 'tool/ptc-dispatch') return { id: `call:${data.rootCallId}`, role: 'update' };
  return null;
}

function buildNode({ key, id, matches, current }, tags) {
  const items = new Map();
  let call;
  let last;
  for (const found of matches) {
    const { type, data } = found.event;
    if (type === 'tool/call') {
      call = data;
      continue;
    }
    const said = type === 'user/message' ? data.source.notes : inResult(data.message ?? data, tags);
    for (const item of said.map((item) => ({
      ...item,
      ...(item.denied && about(data.name ? data : call)),
    }))) {
      // A program's result repeats what its sub-calls were told.
      const repeated =
        type === 'tool/result' && [...items.values()].some(({ text }) => item.text.includes(text));
      if (!repeated) items.set(`${item.tag} ${item.subject} ${item.text}`, item);
    }
    if (said.length) last = found;
  }
  if (!last) return current.get('chat');
  const node = { key, id, kind: CHAT_KIND, target: 'chat', visibility: 'visible', data: [...items.values()] };
  // Anywhere but among the inputs, it would be folded away with the turn's steps.
  return { ...node, anchorSeq: last.event.seq, location: last.location, groupTree: 'input' };
}

/** A denial takes the place of a result, and a note follows it. The tool's own output is neither. */
function inResult({ content, isError }, tags) {
  return content.flatMap((block, index) => {
    const [, error, tag, text] = TAGGED.exec(block.text ?? '') ?? [];
    if (!tag || (index === 0 && !(isError && error))) return [];
    if (tag.startsWith('sandbox: ')) return [{ tag: 'team:stripped', text: block.text }];
    return tags.has(tag.split(':')[0]) ? [{ tag, text, denied: index === 0 }] : [];
  });
}

/** The call is missing when it is on a page of history that is not loaded. */
function about(call) {
  if (!call) return {};
  const text = typeof call.arguments === 'string' ? call.arguments : JSON.stringify(call.arguments);
  let named;
  try {
    const values = JSON.parse(text);
    named = SUBJECT_KEYS.map((key) => values[key]).find((value) => typeof value === 'string');
  } catch {
    // A model can write arguments that are not JSON.
  }
  return { tool: call.name, subject: named ?? text };
}

export function ChatNode({ node }) {
  const entry = ({ tag, text, denied, tool, subject }, key) =>
    h(Entry, { key, ...(denied ? describeDenial : describeNote)(tag), text, tool, subject });
  return h('div', { className: 'spotter-chat' }, node.data.map(entry));
}

/** What only the user is told. It stays above the composer until it is dismissed or stops being true. */
export function NoticeDock({ sessionId }) {
  const own = bridgeState.useState().notices.filter(({ session }) => !session || session === sessionId);
  if (!own.length) return null;
  const notice = ({ id, level, text }) =>
    h(
      Banner,
      { key: id, tone: LEVEL_TONES[level], text },
      h(
        'button',
        {
          type: 'button',
          className: 'spotter-icon-button',
          'aria-label': t('dismiss'),
          onClick: () => ask('dismiss', { id }).catch(console.error),
        },
        h(primitives.IconCloseOutlineRegular, { size: 14 }),
      ),
    );
  const hidden = own.length - NOTICES_SHOWN;
  return h(
    'div',
    { className: 'spotter-dock' },
    hidden > 0 && h('div', { className: 'spotter-quiet' }, t('notices.earlier', { n: hidden })),
    own.slice(-NOTICES_SHOWN).map(notice),
  );
}
