// A tab behind another gets no frames, and one timer a second.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { visit } from './browser.js';
import { bot, offlineHash, roomOf, until, untilAll } from './processes.js';
import { PAGE, settings } from './servers.js';

/** @typedef {import('./processes.js').Player} Player */

/** Longer than a session's timeout. */
const HIDDEN_SECONDS = 7;
const TICKS = 660;
/** Three quarters of full speed. Waiting for one update a second would give 8 ticks a second, or 32 under a host. */
const LEAST_TICK_RATE = 45;

/**
 * Hides the tab for a while, and gives each one's rates meanwhile.
 * @param {import('./processes.js').Test} t
 * @param {Awaited<ReturnType<typeof visit>>} tab
 * @param {Player} other
 */
async function whileHidden(t, tab, other) {
  await until(tab, (it) => it.tick > 30);
  await tab.hide();
  await until(tab, (it) => it.isHidden);
  await tab.page.evaluate(() => {
    const counts = { timers: 0 };
    Object.assign(globalThis, { counts });
    setInterval(() => counts.timers++, 20);
  });
  const look = async () => ({ at: performance.now(), tab: await tab.facts(), other: await other.facts() });
  const before = await look();
  await sleep(HIDDEN_SECONDS * 1000);
  const after = await look();
  const timers = await tab.page.evaluate('counts.timers');
  const rate = (/** @type {number} */ count) => Math.round((count * 1000) / (after.at - before.at));
  const rates = {
    timers: rate(Number(timers)),
    updates: rate(after.tab.updates - before.tab.updates),
    othersTicks: rate(after.other.tick - before.other.tick),
  };
  t.diagnostic(`a second, while hidden: ${JSON.stringify(rates)}`);
  assert.ok(rates.timers <= 2, 'Chromium did not slow the tab');
  assert.ok(rates.othersTicks >= LEAST_TICK_RATE, 'the other player was held up');
  assert.equal(after.other.players.length, 2);

  await tab.page.bringToFront();
  const shownAt = performance.now();
  const both = { facts: async () => ({ ...(await tab.facts()), theirs: (await other.facts()).tick }) };
  await until(both, (it) => !it.isHidden && it.tick >= it.theirs - 10, 3);
  t.diagnostic(`${after.other.tick - after.tab.tick} ticks behind, and level ${Math.round(performance.now() - shownAt)} ms after it was shown`);
  return rates;
}

for (const role of ['peer', 'host']) {
  test(`a hidden ${role} is woken by datagrams, and holds nobody up`, async (t) => {
    const tab = await visit(t, 0, { link: `${PAGE}?ticks=${TICKS}`, role, servers: settings() });
    const native = bot(t, 'join', settings(), { room: await roomOf(tab), ticks: TICKS });
    await whileHidden(t, tab, native);

    const ends = await untilAll([tab, native], (it) => it.hash);
    const { replay_hash } = await until(native, (it) => it.replay_hash);
    const expected = role === 'peer' ? await offlineHash(t, 2, TICKS) : replay_hash;
    assert.deepEqual(ends.map((it) => it.hash), [expected, expected]);
  });
}

test('a hidden client with one update a second holds nobody up, and catches up when shown', async (t) => {
  const host = bot(t, 'host', settings(), { ticks: TICKS });
  const link = `${PAGE}?ticks=${TICKS}#${await roomOf(host)}`;
  const tab = await visit(t, 0, { link, servers: settings(), wakes: false });
  assert.ok((await whileHidden(t, tab, host)).updates <= 2);

  const { replay_hash } = await until(host, (it) => it.replay_hash);
  assert.equal((await until(tab, (it) => it.hash)).hash, replay_hash);
});
