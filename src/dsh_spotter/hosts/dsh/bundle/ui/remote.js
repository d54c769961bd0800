// The page's line to the bridge: questions, and one stream that says when to ask again.
import { React } from './host.js';
import { createStore } from './store.js';

const RETRY_MS = 2000;
const BUILT_IN = ['todo-guard', 'loop-guard', 'auto-review', 'advisor', 'team'];
const address = (path) => new URL(`../${path}`, import.meta.url);
const news = new EventTarget();

/** `up` and `outage` are the sidecar's; `offline` means that dsh itself does not answer. */
export const bridgeState = createStore({ up: false, offline: false, notices: [], supervisors: BUILT_IN });

export async function ask(question, params = {}) {
  const response = await fetch(address(question), {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(params),
  });
  if (response.ok) return response.json();
  throw new Error(response.status === 400 ? (await response.json()).error : `HTTP ${response.status}`);
}

/** Returns its own undo. */
export function listen() {
  let stream;
  let retry;
  const stop = () => {
    clearTimeout(retry);
    stream?.close();
  };
  const connect = () => {
    stop();
    // A browser gives a host six connections in all, which a few hidden tabs would use up.
    if (document.hidden) return;
    stream = new EventSource(address('events'));
    stream.addEventListener('state', ({ data }) => {
      const { up, outage, notices, supervisors = BUILT_IN } = JSON.parse(data);
      bridgeState.set({ up, outage, notices, supervisors, offline: false });
    });
    for (const name of ['open', 'changed', 'configured']) {
      stream.addEventListener(name, ({ data = 'null' }) => {
        news.dispatchEvent(new CustomEvent('change', { detail: JSON.parse(data) }));
      });
    }
    // An EventSource gives up for good on an HTTP error, as it gets from a host that is restarting.
    stream.addEventListener('error', () => {
      stop();
      bridgeState.set({ up: false, offline: true });
      retry = setTimeout(connect, RETRY_MS);
    });
  };
  connect();
  document.addEventListener('visibilitychange', connect);
  return () => {
    document.removeEventListener('visibilitychange', connect);
    stop();
  };
}

/**
 * `{value, error, refresh}`, asked again whenever the config or `params.session` changes.
 * While the sidecar is down the last answer stands.
 */
export function useAnswer(question, params = {}) {
  const { up } = bridgeState.useState();
  const [answer, setAnswer] = React.useState({});
  const refresh = React.useRef(() => {});
  const asked = JSON.stringify(params);

  React.useEffect(() => {
    if (!up) return undefined;
    const params = JSON.parse(asked);
    const { session } = params;
    let wanted = true;
    const again = oneAtATime(async () => {
      const result = await ask(question, params).then(
        (value) => ({ value }),
        (error) => ({ error: error.message }),
      );
      if (wanted)
        setAnswer((old) => ({ session, value: old.session === session ? old.value : undefined, ...result }));
    });
    const onChange = ({ detail: sessions }) => (!sessions || sessions.includes(session)) && again();
    news.addEventListener('change', onChange);
    refresh.current = again;
    again();
    return () => {
      wanted = false;
      news.removeEventListener('change', onChange);
    };
  }, [question, asked, up]);

  return { ...(answer.session === params.session && answer), refresh: () => refresh.current() };
}

/** Calls that arrive while the work runs are served by one more run. */
function oneAtATime(work) {
  let running = Promise.resolve();
  let next;
  return () => {
    next ??= running.then(() => {
      next = undefined;
      return work();
    });
    running = next;
    return next;
  };
}
