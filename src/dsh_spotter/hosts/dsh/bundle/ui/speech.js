// Our words in the host's language, and other people's text kept as text.
import { FIELD_WORDS } from './field-words.js';
import { WORDS } from './words.js';

export const NAMESPACE = 'spotter';

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const PROBLEMS = {
  advisor: /^is needed while the advisor is on$/,
  role: /^a role of your own needs a prompt/,
  empty: /^(?:String should have at least 1 character|Field required|must be some text)$/,
  integer: /^must be a valid integer/,
  number: /^must be a valid number/,
  least: /^must be greater than or equal to (\S+)$/,
  most: /^must be less than or equal to (\S+)$/,
};

let locale;

/** Returns its own undo. */
export function speak(service) {
  locale = service;
  const en = {};
  const zh = {};
  for (const [key, words] of Object.entries(WORDS)) [en[key], zh[key]] = words;
  for (const [key, words] of Object.entries(FIELD_WORDS)) {
    [en[`label.${key}`], zh[`label.${key}`], zh[`help.${key}`]] = words;
  }
  return service.register(NAMESPACE, { en, zh });
}

export const t = (key, values) => locale.bind(NAMESPACE)(key, values);

/** For keys made from data, which a third party's supervisor can add to. */
export function tOr(key, fallback) {
  const found = t(key);
  return found === key ? fallback : found;
}

/** The sidecar's commonest complaints about a value in our own words, and any other as it came. */
export function problemInWords(text) {
  for (const [name, pattern] of Object.entries(PROBLEMS)) {
    const found = pattern.exec(text);
    if (found) return t(`problem.${name}`, { n: found[1] });
  }
  return text;
}

export const number = (value) => value.toLocaleString(locale.getSnapshot().active);

export const clock = (seconds) =>
  new Date(seconds * 1000).toLocaleTimeString(locale.getSnapshot().active, { hourCycle: 'h23' });

/** Control characters spelled out, so that none hides or reorders what a command says. */
export function printable(text) {
  return String(text ?? '').replace(CONTROLS, (found) => {
    const code = found.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, '0')}`;
  });
}
