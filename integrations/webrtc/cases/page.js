// The page that `../serve` serves, with that script's own signalling server.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { visit } from './browser.js';
import { bot, offlineHash, roomOf, until, untilAll } from './processes.js';
import { PAGE, servedSettings, settings, turn } from './servers.js';

test('two browsers and a native player finish 1,800 ticks as peers with the offline hash', async (t) => {
  const expected = await offlineHash(t, 3, 1800);
  const first = await visit(t, 0, { link: `${PAGE}?players=3&ticks=1800`, role: 'peer' });
  const { link } = (await until(first, (it) => it.has_signalling)).shown;
  const second = await visit(t, 1, { link });
  await until(second, (it) => it.phase === 'lobby');
  const native = bot(t, 'join', await servedSettings(), { room: link, ticks: 1800 });

  for (const { hash, links, warning } of await untilAll([first, second, native], (it) => it.hash, 240)) {
    assert.deepEqual({ hash, links, warning }, { hash: expected, links: ['direct', 'direct'], warning: null });
  }
  const { shown, channels } = await until(first, (it) => it.shown.figures.includes(expected));
  assert.match(shown.connection, /direct, direct/);
  assert.deepEqual(channels, Array(2).fill({ ordered: false, maxRetransmits: 0 }));
  t.diagnostic(`hash ${expected} on all three and offline`);
});

test('a browser hosts a browser and a native player through TURN, and the record plays to their hash', async (t) => {
  const servers = () => settings([turn()], { relay_only: true });
  const host = await visit(t, 0, { link: `${PAGE}?players=3&ticks=300`, servers: servers() });
  const room = await roomOf(host);
  const guest = await visit(t, 1, { link: `${PAGE}?ticks=300#${room}`, servers: servers() });
  const native = bot(t, 'join', servers(), { room, ticks: 300 });

  const ends = await untilAll([host, guest, native], (it) => it.hash && !it.links.includes('connecting'), 90);
  const { replay_hash, replayed_ticks } = await until(native, (it) => it.replay_hash);
  assert.equal(replayed_ticks, 300);
  for (const { hash, links } of ends) assert.deepEqual([hash, ...links], [replay_hash, 'relayed', 'relayed']);
});

test('people play by keyboard and gamepad, their words stay text, and one outlasts the host', async (t) => {
  const host = await visit(t, 0, { name: '<b>Red</b>' });
  const { link } = (await until(host, (it) => it.shown.state.includes('Share the link'))).shown;
  const guest = await visit(t, 1, { link, name: 'Blue' });
  await untilAll([host, guest], (it) => /<b>Red<\/b>.*Blue/.test(it.shown.players));

  const line = '<img src=x onerror=alert(1)> rq';
  await host.page.keyboard.press('Enter');
  await host.page.keyboard.type(`${line}\n`);
  await untilAll([host, guest], (it) => it.shown.chat === `P1 <b>Red</b>: ${line}`);
  for (const { page } of [host, guest]) assert.equal(await page.$('aside b, aside img'), null);
  assert.equal((await host.facts()).players[0].state, 'not ready', 'typing an r pressed R');

  /** A page sees a gamepad only through this call, so it is what the case replaces. */
  const hold = (/** @type {number} */ x, /** @type {number} */ button) =>
    guest.page.evaluate((tilt, held) => {
      const buttons = Array.from({ length: 17 }, (_, at) => ({ pressed: at === held }));
      Object.assign(navigator, { getGamepads: () => [null, { axes: [tilt, 0], buttons }] });
    }, x, button);
  await host.page.keyboard.press('KeyR');
  await hold(0, 9);
  const { scene } = await until(host, (it) => it.phase === 'playing' && it.tick > 60);

  /** @type {(it: import('./processes.js').Facts, seat: number) => number} */
  const x = ({ fighters }, seat) => fighters.find((/** @type {{ seat: number }} */ it) => it.seat === seat)?.body[0];
  await host.page.keyboard.down('KeyD');
  await until(guest, (it) => x(it.scene, 0) > x(scene, 0) + 0.5);
  await host.page.keyboard.up('KeyD');
  await hold(-1, -1);
  await until(host, (it) => x(it.scene, 1) < x(scene, 1) - 0.5);
  await hold(0, 8);
  await until(host, (it) => it.shown.players.includes('has paused'));
  if (process.env.SCREENSHOT) await host.page.screenshot({ path: process.env.SCREENSHOT });
  await hold(0, -1);
  const paused = await guest.facts();
  // One press cannot be told from the last until a frame has seen the button up.
  await until(guest, (it) => it.updates > paused.updates + 5 && it.shown.players.includes('has paused'));
  await guest.page.keyboard.press('KeyZ');
  await until(host, (it) => it.tick > paused.tick + 10);

  await host.page.click('#leave');
  await until(guest, (it) => it.is_host);
  const late = bot(t, 'join', await servedSettings(), { room: link });
  await until(late, (it) => it.phase === 'playing' || it.phase === 'results');
});
