import { React } from './host.js';

/** State that outlives the components which show it. `set` merges. */
export function createStore(state) {
  const listeners = new Set();
  const get = () => state;
  const subscribe = (listener) => {
    listeners.add(listener);
    return () => listeners.delete(listener);
  };
  const set = (changes) => {
    state = { ...state, ...changes };
    for (const listener of [...listeners]) listener();
  };
  const useState = () => React.useSyncExternalStore(subscribe, get);
  return { get, set, subscribe, useState };
}
