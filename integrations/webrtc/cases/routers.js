// Native players behind home routers.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { BUILT, INTERNET, NEEDS_ROUTERS, bot, offlineHash, roomOf, run, start, until, untilAll } from './processes.js';
import { STUN, settings, turn } from './servers.js';

describe('two native players', { concurrency: 2 }, () => {
  const matches = [
    { behind: 'masquerading routers', homes: ['plain1', 'plain2'], route: 'direct', ticks: 1800 },
    { behind: 'port-randomising routers', homes: ['random1', 'random2'], route: 'relayed', ticks: 1800 },
    { behind: 'routers, one of which drops UDP,', homes: ['plain1', 'no-udp'], route: 'relayed', ticks: 120 },
  ];
  for (const { behind, homes, route, ticks } of matches) {
    test(`behind ${behind} are ${route}, and end on the offline hash`, NEEDS_ROUTERS, async (t) => {
      const servers = () => settings([STUN, turn(), turn({ query: '?transport=tcp' })]);
      const first = bot(t, 'peer', servers(), { home: homes[0], ticks });
      const second = bot(t, 'join', servers(), { home: homes[1], ticks, room: await roomOf(first) });
      const expected = await offlineHash(t, 2, ticks);
      for (const { hash, links } of await untilAll([first, second], (it) => it.hash, 180)) {
        assert.deepEqual({ hash, links }, { hash: expected, links: [route] });
      }
      t.diagnostic(`${route}, hash ${expected} after ${ticks} ticks on both and offline`);
    });
  }

  test('play on over secured UDP when a router takes a new address', NEEDS_ROUTERS, async (t) => {
    const [program, rest] = [join(BUILT, 'examples/udp_peer'), [randomBytes(32).toString('hex'), '360']];
    const steady = start(t, [program, '0', `${INTERNET}:7000`, '198.51.100.16:7001', ...rest]);
    const moving = start(t, [program, '1', '0.0.0.0:7001', `${INTERNET}:7000`, ...rest], { home: 'roaming' });
    await until(steady, (it) => it.tick > 60);
    const home = 'roaming-router';
    run(['ip', 'address', 'delete', '198.51.100.16/24', 'dev', 'wan'], { home });
    run(['ip', 'address', 'add', '198.51.100.116/24', 'dev', 'wan'], { home });
    assert.ok((await steady.facts()).tick < 300, 'the match was all but over');

    const expected = await offlineHash(t, 2, 360);
    for (const { hash } of await untilAll([steady, moving], (it) => it.hash)) assert.equal(hash, expected);
  });
});
