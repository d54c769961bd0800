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
  settled: 'success',
  waiting: 'info',
  reported: 'info',
  stale: 'warning',
  stuck: 'warning',
  tripped: 'warning',
  blocking: 'danger',
};
const BODIES = { 'todo-guard': Todos, 'auto-review': Review, advisor: Advisor, team: Team };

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
    h('i', { style: { '--used': `${Math.min(100, (100 * value) / max)}%` } }),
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

function Advisor({ model, reviews, notes, tokens, maxTokens }) {
  return h(
    'div',
    null,
    line(`${printable(model)} · ${t('advisor.counts', { reviews, notes })}`),
    meters(h(Meter, { name: 'advisor.tokens', value: tokens, max: maxTokens })),
  );
}

function Team({ name, children }) {
  const row = ({ id, role, description, state }) =>
    h(
      'li',
      { key: id },
      h('b', null, printable(role)),
      h('span', null, printable(description)),
      h(State, { state, tone: state === 'running' ? 'info' : TONES[state] }),
    );
  return h(
    'div',
    null,
    line(printable(name)),
    children.length > 0 && h('ul', { className: 'spotter-ledger' }, children.map(row)),
  );
}
