// Everything that the page says. It writes only `textContent`, so a name or a line of chat is never markup.

import { COLOURS } from './stage.js';

/** @typedef {{ seat: number, is_own: boolean, name: string, build: string, wins: number, state: string }} Row */
/**
 * @typedef {{ phase: 'connecting' | 'lobby' | 'playing' | 'results' | 'ended', error: string | null,
 *   warning: string | null, has_signalling: boolean, links: string[], round_trip_ms: number, is_host: boolean,
 *   players: Row[], winner: string | null, chat: string[], tick: number, stalled_ticks: number,
 *   hash: string | null }} Report
 */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 */
export function element(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no ${id}`);
  return found;
}

/**
 * @param {string} id
 * @param {string} text
 */
export function write(id, text) {
  const target = element(id, HTMLElement);
  if (target.textContent !== text) target.textContent = text;
}

/** @param {string} text */
const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1).replace(/\.$/, '')}.`;

/** @param {string | null} text */
export function showError(text) {
  element('error', HTMLElement).hidden = text === null;
  write('error-text', text === null ? '' : sentence(text));
}

/** @param {string | null} text */
function showWarning(text) {
  element('warning', HTMLElement).hidden = text === null;
  write('warning', text === null ? '' : sentence(text));
}

/**
 * @param {string} id
 * @param {{ text: string, colour?: string }[]} lines
 */
function list(id, lines) {
  const { children } = element(id, HTMLElement);
  if (children.length === lines.length && lines.every(({ text }, at) => children[at].textContent === text)) return;
  element(id, HTMLElement).replaceChildren(
    ...lines.map(({ text, colour = '' }) => {
      const item = document.createElement('li');
      item.textContent = text;
      item.style.color = colour;
      return item;
    }),
  );
}

/** @param {Report} report */
function headline({ phase, has_signalling, links, players, winner }) {
  if (phase === 'ended') return 'Not connected.';
  if (!has_signalling && links.length === 0) return 'Calling the signalling server…';
  if (phase === 'connecting') return links.length === 0 ? 'Looking for the host…' : 'Connecting to the players…';
  if (phase === 'results') return `${winner === null ? 'A draw' : `${winner} wins`}. R votes for a rematch.`;
  if (phase === 'playing') return 'Playing.';
  return players.length < 2 ? 'Share the link to find an opponent.' : 'The match starts when all are ready.';
}

/**
 * @param {Report} report
 * @param {string | null} refusal why the player's last action was refused
 */
export function showReport(report, refusal) {
  const { phase, links, tick, stalled_ticks, hash } = report;
  write('state', headline(report));
  showError(report.error);
  showWarning(report.error === null ? (refusal ?? report.warning) : null);
  const routes = links.length === 0 ? 'none' : `${links.join(', ')}; ${report.round_trip_ms} ms`;
  const door = report.has_signalling ? '' : ' The signalling server is out of reach, so nobody can join.';
  write('connection', phase === 'ended' ? '' : `Links: ${routes}.${report.is_host ? ' You host.' : ''}${door}`);
  list('players', report.players.map(({ seat, is_own, name, build, wins, state }) => ({
    text: `${name}${is_own ? ' (you)' : ''} · ${build} · won ${wins} · ${state}`,
    colour: COLOURS[seat],
  })));
  list('chat', report.chat.map((text) => ({ text })));
  write('ready', phase === 'results' ? 'Rematch' : 'Ready');
  write('figures', `Tick ${tick}, ${stalled_ticks} stalled${hash === null ? '' : `, hash ${hash}`}`);
}
