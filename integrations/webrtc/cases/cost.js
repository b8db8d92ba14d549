// What a data channel adds to plain UDP, and that it keeps UDP's manners. `../examples/echo.rs` measures.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { test } from 'node:test';
import { BUILT, INTERNET, NEEDS_ROUTERS, file, run, start, until } from './processes.js';
import { STUN, settings, turn } from './servers.js';

const ECHO = join(BUILT, 'examples/echo');
/** A little more than a peer's usual packet. */
const SMALL_BYTES = 32;
const LARGEST_BYTES = 1152;
const IP_AND_UDP_BYTES = 28;

/**
 * Sends from a home to the "internet", which sends everything back.
 * @param {import('./processes.js').Test} t
 * @param {'udp' | 'direct' | 'relayed'} way
 * @param {string} home
 * @param {number} count
 * @param {number} bytes
 */
async function echo(t, way, home, count, bytes) {
  const code = randomBytes(16).toString('hex');
  const through = (/** @type {object} */ servers) =>
    way === 'udp' ? [ECHO, 'udp', `${INTERNET}:7100`] : [ECHO, 'room', file(JSON.stringify(servers)), code];
  const far = start(t, through(settings()));
  await until(far, (it) => it.listening);
  const servers = way === 'relayed' ? settings([turn()], { relay_only: true }) : settings([STUN]);
  const figures = await until(start(t, [...through(servers), `${count}`, `${bytes}`], { home }), (it) => 'echoed' in it);
  far.kill();
  return figures;
}

test('the latency and the bytes that WebRTC adds to plain UDP', NEEDS_ROUTERS, async (t) => {
  const plain = await echo(t, 'udp', 'metered', 300, SMALL_BYTES);
  assert.equal(plain.echoed, 300);
  assert.ok(Math.abs(plain.ip_bytes - SMALL_BYTES - IP_AND_UDP_BYTES) < 2, `the meter reads ${plain.ip_bytes}`);
  t.diagnostic(`udp: round trip ${plain.median_us} µs, ${plain.ip_bytes.toFixed(0)} IP bytes a datagram`);
  for (const way of /** @type {const} */ (['direct', 'relayed'])) {
    const { echoed, median_us, ip_bytes } = await echo(t, way, 'metered', 300, SMALL_BYTES);
    const added = `adds ${median_us - plain.median_us} µs and ${(ip_bytes - plain.ip_bytes).toFixed(0)} bytes`;
    t.diagnostic(`${way}: round trip ${median_us} µs, ${ip_bytes.toFixed(0)} IP bytes a datagram; ${added}`);
    assert.ok(echoed >= 290, `${echoed} came back`);
    assert.ok(ip_bytes - plain.ip_bytes < 200);
  }
});

test('the longest datagram crosses in one packet of at most 1,280 bytes', NEEDS_ROUTERS, async (t) => {
  const counted = () => Number(run(['nft', 'list', 'ruleset'], { home: 'metered-router' }).match(/packets (\d+)/)?.[1]);
  for (const way of /** @type {const} */ (['direct', 'relayed'])) {
    const before = counted();
    assert.equal((await echo(t, way, 'metered', 30, LARGEST_BYTES)).echoed, 30);
    assert.equal(counted() - before, 30, way);
  }
});

test('a lost datagram is not sent again, and holds up no other', NEEDS_ROUTERS, async (t) => {
  const { echoed, median_us } = await echo(t, 'direct', 'lossy', 120, 600);
  t.diagnostic(`with every tenth packet dropped, ${echoed} of 120 came back, in ${median_us} µs`);
  assert.ok(echoed >= 90 && echoed <= 112);
});
