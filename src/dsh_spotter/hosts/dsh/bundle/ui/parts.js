// Small pieces that the chat, the panel and the settings share.
import { h, primitives, React } from './host.js';
import { printable, t, tOr } from './speech.js';

const LONG_CHARS = 420;
const TAG_TONES = {
  'advisor:nit': 'neutral',
  'advisor:concern': 'warning',
  'advisor:blocker': 'danger',
  'loop-guard': 'warning',
};

/** Keeps a part's fault to that part, and says so: an empty space would pass for "nothing happened". */
export class Boundary extends React.Component {
  state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  render() {
    if (!this.state.failed) return this.props.children;
    const retry = () => this.setState({ failed: false });
    return h('button', { type: 'button', className: 'spotter-fault', onClick: retry }, t('fault'));
  }
}

export function Logo({ size = 16, className }) {
  const frame = { width: size, height: size, viewBox: '0 0 16 16', className, 'aria-hidden': true };
  return h(
    'svg',
    { ...frame, fill: 'none', stroke: 'currentColor', strokeWidth: 1.1, strokeLinejoin: 'round' },
    h('path', { d: 'M8 1.5 2.5 3.7V8c0 3.2 2.3 5.4 5.5 6.5 3.2-1.1 5.5-3.3 5.5-6.5V3.7z' }),
    h('circle', { cx: 8, cy: 7.7, r: 1.9 }),
  );
}

export const supervisorName = (name) => tOr(`name.${name}`, name);

/** `{who, what, tone}` for something that the agent was told under this tag. */
export function describeNote(tag) {
  const [name] = tag.split(':');
  return {
    who: supervisorName(name),
    what: tOr(`tag.${tag}`, t('kind.note')),
    tone: TAG_TONES[tag] ?? 'info',
  };
}

export function describeDenial(tag) {
  return { who: supervisorName(tag), what: tOr(`denial.${tag}`, t('kind.deny')), tone: 'danger' };
}

/** One thing that Spotter said or decided. */
export function Entry({ as = 'div', who, what, tone, aside, tool, subject, text, children }) {
  return h(
    as,
    { className: 'spotter-entry', 'data-tone': tone },
    h(
      'div',
      { className: 'spotter-entry-head' },
      h(Logo, { size: 14, className: 'spotter-entry-logo' }),
      h('span', { className: 'spotter-entry-who' }, who),
      h(primitives.Tag, { tone }, what),
      aside && h('span', { className: 'spotter-entry-aside' }, aside),
    ),
    tool &&
      h(Text, { className: 'spotter-subject', text: subject, lead: h('b', null, printable(tool), ' ') }),
    text && h(Text, { className: 'spotter-entry-text', text }),
    children,
  );
}

/** Anyone's text, folded when it is long. */
export function Text({ text, lead, className }) {
  const [open, setOpen] = React.useState(false);
  const whole = printable(text);
  const long = whole.length > LONG_CHARS;
  const toggle = {
    type: 'button',
    className: 'spotter-link',
    'aria-expanded': open,
    onClick: () => setOpen(!open),
  };
  return h(
    'div',
    { className },
    lead,
    long && !open ? `${whole.slice(0, LONG_CHARS - 60).toWellFormed()}…` : whole,
    long && h('button', toggle, t(open ? 'less' : 'more')),
  );
}

export function Banner({ tone = 'danger', text, children }) {
  return h(
    'div',
    { className: 'spotter-banner', 'data-tone': tone, role: tone === 'danger' ? 'alert' : 'status' },
    h(Text, { className: 'spotter-banner-text', text }),
    children,
  );
}
