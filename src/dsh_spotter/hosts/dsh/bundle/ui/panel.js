// A session's panel, and the header button that opens it.
import { Cards } from './cards.js';
import { h, primitives, React } from './host.js';
import { Banner, Boundary } from './parts.js';
import { ask, bridgeState, useAnswer } from './remote.js';
import { number, t } from './speech.js';
import { Timeline } from './timeline.js';

const PAGE = 50;
const DOTS = { healthy: 'done', attention: 'warning', unhealthy: 'error', down: 'error', offline: 'error' };

/** One word for the whole session. `status` is null when dsh has not loaded it. */
function healthOf({ up, outage, offline }, { value: status, error }) {
  if (offline) return 'offline';
  if (!up) return outage ? 'down' : 'starting';
  if (error) return 'unhealthy';
  if (!status) return status === null ? 'unloaded' : 'starting';
  if (!status.spotter.healthy) return 'unhealthy';
  const stopping = Object.values(status).some(({ state }) => state === 'tripped' || state === 'blocking');
  return stopping ? 'attention' : 'healthy';
}

export function HeaderButton({ sessionId, open }) {
  const health = healthOf(bridgeState.useState(), useAnswer('status', { session: sessionId }));
  const label = `Spotter: ${t(`health.${health}`)}`;
  return h(
    'button',
    {
      type: 'button',
      className: 'spotter-header',
      'data-health': health,
      'aria-label': label,
      title: label,
      onClick: open,
    },
    h(primitives.StateDot, { state: DOTS[health] ?? 'idle', size: 10 }),
    // Colour alone would not do for everyone.
    health in DOTS && health !== 'healthy' ? label : 'Spotter',
  );
}

export function Panel({ sessionId }) {
  return h(SessionPanel, { key: sessionId, session: sessionId });
}

function SessionPanel({ session }) {
  const bridge = bridgeState.useState();
  const [limit, setLimit] = React.useState(PAGE);
  const [refusal, setRefusal] = React.useState();
  const status = useAnswer('status', { session });
  const timeline = useAnswer('timeline', { session, limit });
  const health = healthOf(bridge, status);

  const command = async (name, line) => {
    setRefusal(undefined);
    await ask('command', { session, name, line }).catch((error) => setRefusal(error.message));
    await status.refresh();
  };
  // What the sidecar last said of its state is no longer so once it is down. Its journal still is.
  const live = bridge.up ? status.value : undefined;
  const problems = bridge.up
    ? [live?.spotter.summary, status.error, timeline.error, refusal]
    : [bridge.outage];

  return h(
    'section',
    { className: 'spotter-panel', 'aria-label': t('panel') },
    h(
      'h2',
      { className: 'spotter-health' },
      h(primitives.StateDot, { state: DOTS[health] ?? 'idle' }),
      t(`health.${health}`),
    ),
    health === 'unloaded' && h('p', { className: 'spotter-quiet' }, t('panel.unloaded')),
    [...new Set(problems)].filter(Boolean).map((text) => h(Banner, { key: text, text })),
    timeline.value && h(Totals, timeline.value),
    live && h(Cards, { status: live, command }),
    timeline.value &&
      h(
        Boundary,
        null,
        h(Timeline, {
          ...timeline.value,
          session,
          denials: live?.['auto-review']?.details.denials ?? [],
          approve: (call) => command('auto-review', `approve ${call}`),
          showMore: () => setLimit(limit + PAGE),
        }),
      ),
  );
}

function Totals({ calls, consulted, tokens }) {
  const figure = (name, value) => h('div', null, h('dt', null, t(name)), h('dd', null, value));
  return h(
    'dl',
    { className: 'spotter-totals' },
    figure('totals.free', t('of', { n: number(Math.max(0, calls - consulted)), max: number(calls) })),
    figure('totals.tokens', number(tokens)),
  );
}
