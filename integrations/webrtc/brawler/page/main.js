// Loads the game, lets the player in, and runs the frames.

import { Controls } from './controls.js';
import { element, showError, showReport, write } from './panel.js';
import { drawStage } from './stage.js';

/** @typedef {import('./brawler.js').Game} Game */

/** With no frame for this long, the tab counts as hidden. */
const FRAME_PATIENCE_MS = 50;
/** A hidden tab updates no more often than this, however many datagrams come. */
const LEAST_GAP_MS = 8;
const PANEL_INTERVAL_MS = 100;
const REFUSAL_MS = 4000;

/** @param {unknown} error */
const explain = (error) => (error instanceof Error ? error.message : String(error));

/** @param {Game} game */
function run(game) {
  const controls = new Controls();
  const pen = element('stage', HTMLCanvasElement).getContext('2d');
  const last = { frame: 0, update: 0, panel: 0 };
  let refusal = { text: '', until: 0 };
  let hasCrashed = false;

  /** @param {() => void} action */
  const attempt = (action) => {
    try {
      action();
    } catch (error) {
      if (error instanceof WebAssembly.RuntimeError) throw error;
      refusal = { text: explain(error), until: performance.now() + REFUSAL_MS };
    }
  };
  const update = () => {
    const now = (last.update = performance.now());
    const { held, actions } = controls.read();
    for (const action of actions) attempt(() => game[action]());
    game.update(now, held);
    if (now - last.panel < PANEL_INTERVAL_MS) return;
    last.panel = now;
    showReport(JSON.parse(game.report()), now < refusal.until ? refusal.text : null);
  };
  const frame = () => {
    if (hasCrashed) return;
    update();
    if (pen) drawStage(pen, JSON.parse(game.scene()));
    last.frame = performance.now();
    requestAnimationFrame(frame);
  };
  const updateIfHidden = () => {
    const now = performance.now();
    if (!hasCrashed && now - last.frame > FRAME_PATIENCE_MS && now - last.update > LEAST_GAP_MS) update();
  };
  requestAnimationFrame(frame);
  // A hidden tab's timers slow to one a second, but the other players' datagrams still come at once.
  setInterval(updateIfHidden, FRAME_PATIENCE_MS);
  game.on_arrival(updateIfHidden);
  addEventListener('error', ({ message }) => {
    hasCrashed = true;
    showError(`the game has crashed: ${message}`);
  });

  /** @type {Record<string, () => void>} */
  const buttons = {
    ready: () => game.ready(),
    build: () => game.next_build(),
    pause: () => game.pause(),
    leave: () => game.leave(),
    copy: copyLink,
  };
  for (const [id, action] of Object.entries(buttons)) {
    element(id, HTMLButtonElement).addEventListener('click', () => attempt(action));
  }
  listenForChat((text) => attempt(() => game.say(text)));
}

/** Where the clipboard is refused, the link is left selected. */
function copyLink() {
  const link = element('link', HTMLInputElement);
  link.select();
  navigator.clipboard?.writeText(link.value).catch(() => link.focus());
}

/** @param {(text: string) => void} say */
function listenForChat(say) {
  const line = element('line', HTMLInputElement);
  addEventListener('keydown', (event) => {
    if (event.key === 'Escape') line.blur();
    if (event.key !== 'Enter' || event.target !== document.body) return;
    event.preventDefault();
    line.focus();
  });
  element('talk', HTMLFormElement).addEventListener('submit', (event) => {
    event.preventDefault();
    if (line.value.trim() !== '') say(line.value.trim());
    line.value = '';
    line.blur();
  });
}

async function load() {
  const { default: init, Game } = await import('./brawler.js');
  const [response] = await Promise.all([fetch('servers.json', { cache: 'no-store' }), init()]);
  if (!response.ok) throw new Error(`servers.json gave status ${response.status}`);
  return { Game, servers: await response.json() };
}

/** The code is in the link's fragment, which a browser sends to no server. */
async function main() {
  const { Game, servers } = await load();
  const room = location.hash.slice(1) || null;
  const query = new URLSearchParams(location.search);
  const door = element('door', HTMLFormElement);
  door.hidden = false;
  element('topology', HTMLElement).hidden = room !== null;
  write('enter', room === null ? 'Open a room' : 'Join');
  write('state', room === null ? 'Open a room, and share its link.' : 'You are invited to a room.');
  addEventListener('hashchange', () => location.reload());
  door.addEventListener('submit', (event) => {
    event.preventDefault();
    const options = {
      servers,
      room,
      role: room === null ? element('role', HTMLSelectElement).value : 'join',
      name: element('name', HTMLInputElement).value,
      players: Number(query.get('players') ?? 2),
      script_ticks: query.has('ticks') ? Number(query.get('ticks')) : null,
    };
    try {
      const game = new Game(JSON.stringify(options));
      // So that a reload comes back to the same room.
      history.replaceState(null, '', `#${game.code()}`);
      element('link', HTMLInputElement).value = location.href;
      door.hidden = true;
      element('table', HTMLElement).hidden = false;
      run(game);
    } catch (error) {
      showError(explain(error));
    }
  });
}

main().catch((error) => {
  write('state', 'Not connected.');
  showError(`the game could not be loaded: ${explain(error)}`);
});
