// Each way of not getting in gives its own words, within the time that the manual states.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { createServer } from 'node:net';
import { describe, test } from 'node:test';
import { visit } from './browser.js';
import { INTERNET, NEEDS_ROUTERS, bot, roomOf, until, untilAll } from './processes.js';
import { PAGE, STUN, freePort, listen, settings, turn } from './servers.js';

/** @typedef {import('./processes.js').Test} Test */
/** @typedef {import('./processes.js').Facts} Facts */

/** For starting a program, and for a background tab's one update a second. */
const SLACK_SECONDS = 5;
const anyRoom = () => randomBytes(16).toString('hex');

/**
 * @param {Test} t
 * @param {string} who
 * @param {import('./processes.js').Player} player
 * @param {RegExp} words
 * @param {number} seconds
 */
async function fails(t, who, player, words, seconds) {
  const began = performance.now();
  const said = (/** @type {Facts} */ it) => (it.shown ? it.shown['error-text'] : it.error);
  // The page's words follow the game's by an update.
  const facts = async () => ({ words: said(await player.facts()) });
  const error = (await until({ facts }, (it) => it.words, seconds + SLACK_SECONDS)).words;
  t.diagnostic(`${who}, after ${((performance.now() - began) / 1000).toFixed(1)} s: ${error}`);
  assert.match(error, words);
}

/**
 * @param {Test} t
 * @param {Facts} servers
 * @param {string} room
 * @param {RegExp} words
 * @param {number} seconds
 */
async function bothFail(t, servers, room, words, seconds) {
  const tab = await visit(t, 0, { link: `${PAGE}#${room}`, servers });
  await Promise.all([
    fails(t, 'browser', tab, words, seconds),
    fails(t, 'native', bot(t, 'join', servers, { room }), words, seconds),
  ]);
}

describe('there are clear words for', { concurrency: 4 }, () => {
  test('wrong TURN credentials', async (t) => {
    const room = await roomOf(bot(t, 'host', settings()));
    const servers = settings([turn({ secret: 'wrong' })], { relay_only: true });
    await bothFail(t, servers, room, /TURN server at turn:.* refused the credentials/, 15);
  });

  test('a TURN server that is down', async (t) => {
    const room = await roomOf(bot(t, 'host', settings()));
    await bothFail(t, settings([turn({ port: await freePort() })], { relay_only: true }), room, /gave no relay/, 15);
  });

  test('routers that leave no direct route, with no TURN server', NEEDS_ROUTERS, async (t) => {
    const host = bot(t, 'host', settings([STUN]), { home: 'random1' });
    const guest = bot(t, 'join', settings([STUN]), { home: 'random2', room: await roomOf(host) });
    await fails(t, 'native', guest, /no direct route.*add a TURN server/, 15);
    assert.equal((await until(host, (it) => it.links.length === 0)).error, null);
  });

  test('a signalling server that does not answer', async (t) => {
    const server = createServer((socket) => socket.on('error', () => {}).resume());
    const signalling_url = `ws://${INTERNET}:${await listen(server)}`;
    t.after(() => server.close());
    await bothFail(t, { signalling_url }, anyRoom(), /reach the signalling server.*no answer/, 10);
  });

  test('a room that nobody hosts', (t) => bothFail(t, settings(), anyRoom(), /obody hosts this room/, 10));

  test('a signalling server that is down', async (t) => {
    const servers = { signalling_url: `ws://${INTERNET}:${await freePort()}` };
    await bothFail(t, servers, anyRoom(), /reach the signalling server at ws:/, 0);
    await fails(t, 'native host', bot(t, 'host', servers), /reach the signalling server at ws:/, 0);
  });

  test('a full room, which has a place again once a player has gone', async (t) => {
    const host = bot(t, 'host', settings(), { players: 4, ticks: 1 });
    const room = await roomOf(host);
    const guests = [1, 2, 3].map(() => bot(t, 'join', settings(), { room, ticks: 1 }));
    await untilAll(guests, (it) => it.hash);
    await bothFail(t, settings(), room, /he room is full/, 0);
    guests[0].kill();
    await until(guests[0], (it) => it.exit);
    await until(bot(t, 'join', settings(), { room }), (it) => it.links?.includes('direct') && it.links.length === 3);
  });

  test('wrong TURN credentials, as a warning when there is a direct route', async (t) => {
    const room = await roomOf(bot(t, 'host', settings(), { players: 3 }));
    const guest = bot(t, 'join', settings([turn({ secret: 'wrong' })]), { room });
    assert.match((await until(guest, (it) => it.phase === 'lobby' && it.warning)).warning, /refused the credentials/);
  });

  test('a link that is cut short', async (t) => {
    const tab = await visit(t, 0, { link: `${PAGE}#${anyRoom().slice(1)}` });
    await fails(t, 'browser', tab, /room code is 32 hexadecimal digits/, 0);
  });
});
