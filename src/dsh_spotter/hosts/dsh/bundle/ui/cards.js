// One card for each supervisor's status. One that we have no layout for shows its summary.
import { h, primitives } from './host.js';
import { Boundary, supervisorName, Text } from './parts.js';
import { number, printable, t, tOr } from './speech.js';

const SWITCHED = ['auto-review', 'advisor'];
const TONES = {
  on: 'success',
  running: 'success',
  fresh: 'success',
  watching: 'success',
  completed: 'success',
  working: 'info',
  stale: 'warning',
  stuck: 'warning',
  tripped: 'warning',
  blocking: 'danger',
  failed: 'danger',
};
const BODIES = {
  'todo-guard': Todos,
  'loop-guard': Loops,
  'auto-review': Review,
  advisor: Advisor,
  team: Team,
};

export function Cards({ status: { spotter: _, ...statuses }, command }) {
  const card = ([name, status]) => h(Boundary, { key: name }, h(Card, { name, status, command }));
  return h('div', { className: 'spotter-cards' }, Object.entries(statuses).map(card));
}

function Card({ name, status, command }) {
  const { state, summary, healthy, details } = status;
  const title = supervisorName(name);
  const Body = BODIES[name];
  const off = state === 'off' || state === 'disabled';
  const explained = !healthy || !(off || Body);
  return h(
    'section',
    { className: 'spotter-card', 'aria-label': title },
    h(
      'div',
      { className: 'spotter-card-head' },
      h('h3', null, title),
      h(State, { state, tone: healthy ? TONES[state] : 'danger' }),
      SWITCHED.includes(name) &&
        h(primitives.Switch, {
          checked: details.enabled,
          label: title,
          onChange: (on) => command(name, on ? 'on' : 'off'),
        }),
    ),
    explained &&
      summary &&
      h(Text, { className: healthy ? 'spotter-quiet' : 'spotter-problem', text: summary }),
    Body && !off && h(Body, details),
  );
}

function State({ state, tone = 'neutral' }) {
  return h(primitives.Tag, { tone }, tOr(`state.${state}`, printable(state)));
}

/** How much of a limit is used. It turns amber at `warn`, and red at the limit. */
function Meter({ name, value, max, warn = max * 0.7 }) {
  const tone = value >= max ? 'danger' : value >= warn ? 'warning' : 'info';
  const range = { 'aria-valuemin': 0, 'aria-valuemax': max, 'aria-valuenow': Math.min(value, max) };
  return h(
    'div',
    { className: 'spotter-meter', role: 'meter', 'aria-label': t(name), ...range, 'data-tone': tone },
    h('span', null, t(name)),
    h('span', null, `${number(value)} / ${number(max)}`),
    h('i', { style: { '--used': `${value >= max ? 100 : (100 * value) / max}%` } }),
  );
}

const line = (text) => h('div', { className: 'spotter-quiet' }, text);
const meters = (...children) => h('div', { className: 'spotter-meters' }, ...children);

function Todos({ open, total, calls, reminderAfterCalls, blockAfterCalls }) {
  if (!open) return null;
  return h(
    'div',
    null,
    line(t('todos.open', { n: open, max: total })),
    meters(h(Meter, { name: 'todos.calls', value: calls, max: blockAfterCalls, warn: reminderAfterCalls })),
  );
}

function Loops({ notes, maxNotesPerPrompt }) {
  return notes > 0 && line(t('loops.notes', { n: notes, max: maxNotesPerPrompt }));
}

function Review({ counts, budgets, breaker, idleRules }) {
  return h(
    'div',
    null,
    line(t('review.counts', counts)),
    meters(
      h(Meter, { name: 'review.reviews', value: budgets.reviews, max: budgets.maxReviews }),
      h(Meter, { name: 'review.failures', value: budgets.failures, max: budgets.maxFailures }),
      h(Meter, { name: 'review.consecutive', value: breaker.consecutive, max: breaker.maxConsecutive }),
      h(Meter, { name: 'review.window', value: breaker.window, max: breaker.maxWindow }),
    ),
    idleRules.length > 0 && line(t('review.idle', { rules: printable(idleRules.join(', ')) })),
  );
}

/** Each row is `{key, name, about, state, tone}`. */
function Ledger({ rows }) {
  const row = ({ key, name, about, state, tone }) =>
    h(
      'li',
      { key },
      h('b', null, printable(name)),
      h('span', null, printable(about)),
      h(State, { state, tone }),
    );
  return rows.length > 0 && h('ul', { className: 'spotter-ledger' }, rows.map(row));
}

function Advisor({ model, reviews, notes, tokens, maxTokens, advisors: [_, ...roster] }) {
  const rows = roster.map(({ name, model, state }) => {
    return { key: name, name, about: model, state, tone: TONES[state] ?? 'danger' };
  });
  return h(
    'div',
    null,
    line(`${printable(model)} · ${t('advisor.counts', { reviews, notes })}`),
    meters(h(Meter, { name: 'advisor.tokens', value: tokens, max: maxTokens })),
    h(Ledger, { rows }),
  );
}

function Team({ configuration, name, children }) {
  const rows = children.map(({ id, role, description, state, reason }) => {
    // "Settled" alone would show a child that failed as one that is done.
    const tone = reason ? (TONES[reason] ?? 'warning') : 'info';
    return { key: id, name: role, about: description, state: reason ?? state, tone };
  });
  const shown = configuration === 'default' ? t('team.builtIn') : printable(name);
  return h('div', null, line(t('team.named', { name: shown })), h(Ledger, { rows }));
}
