// A session's notes and verdicts from the journal, newest first.
import { SmallButton } from './controls.js';
import { h } from './host.js';
import { describeDenial, describeNote, Entry, supervisorName } from './parts.js';
import { clock, t, tOr } from './speech.js';

const TONES = {
  allow: 'success',
  approve: 'success',
  ask: 'warning',
  refuse: 'danger',
  quarantined: 'danger',
};
const LEVEL_TONES = { info: 'neutral', warning: 'warning', error: 'danger' };

export function Timeline({ entries, more, session, denials, approve, showMore }) {
  const entry = (row) => {
    const denial = ['deny', 'refuse'].includes(row.kind) && denials.find(({ call }) => call === row.call);
    const answer = row.answer && tOr(`answer.${row.answer}`);
    // `why` is the reviewer's own reason, without the instructions that the agent got with it.
    const text = [row.text, row.why ?? row.reason].filter(Boolean).join('\n');
    const facts = [row.session !== session && t('child'), row.risk && tOr(`risk.${row.risk}`), clock(row.at)];
    const aside = facts.filter(Boolean).join(' · ');
    return h(
      Entry,
      { key: row.id, as: 'li', ...describe(row), aside, tool: row.tool, subject: row.subject, text },
      answer && h('div', { className: 'spotter-quiet' }, answer),
      denial && h(Approve, { approved: denial.approved, approve: () => approve(row.call) }),
    );
  };
  return h(
    'section',
    { className: 'spotter-timeline', 'aria-label': t('timeline') },
    h('h3', null, t('timeline')),
    entries.length
      ? h('ol', null, entries.map(entry))
      : h('p', { className: 'spotter-quiet' }, t('timeline.empty')),
    more && h(SmallButton, { label: t('timeline.more'), onClick: showMore }),
  );
}

function describe({ kind, tag, supervisor, level }) {
  if (kind === 'note') return describeNote(tag);
  const who = supervisorName(supervisor);
  if (kind === 'deny') return { ...describeDenial(tag), who };
  return { who, what: t(`kind.${kind}`), tone: TONES[kind] ?? LEVEL_TONES[level] };
}

function Approve({ approved, approve }) {
  return h(
    'div',
    { className: 'spotter-approve' },
    h(SmallButton, { label: t(approved ? 'approved' : 'approve'), disabled: approved, onClick: approve }),
    approved && h('span', { className: 'spotter-quiet', role: 'status' }, t('approved.next')),
  );
}
