// The signalling server: dead, behind TLS, and as a way in for strangers.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { visit } from './browser.js';
import { INTERNET, SCRATCH, TARGET, bot, file, offlineHash, roomOf, run, start, until, untilAll } from './processes.js';
import { PAGE, PORTS, deployed, freePort, settings, startSignalling, untilListening } from './servers.js';

describe('the signalling server', { concurrency: 2 }, () => {
  test('dies, and the match goes on to the offline hash. Once it is back, so is the room', async (t) => {
    const port = await freePort();
    const server = await startSignalling(t, port);
    const servers = { signalling_url: `ws://${INTERNET}:${port}` };
    const native = bot(t, 'peer', servers, { ticks: 420 });
    const room = await roomOf(native);
    const tab = await visit(t, 0, { link: `${PAGE}?ticks=420#${room}`, servers });
    await until(native, (it) => it.tick > 30);
    server.kill();
    const { tick } = await until(tab, (it) => it.shown.connection.includes('signalling server is out of reach'));
    assert.ok(tick < 360, 'the match was all but over');

    const expected = await offlineHash(t, 2, 420);
    for (const { hash, has_signalling } of await untilAll([native, tab], (it) => it.hash)) {
      assert.deepEqual({ hash, has_signalling }, { hash: expected, has_signalling: false });
    }
    await startSignalling(t, port);
    await untilAll([native, tab], (it) => it.has_signalling);
    const late = bot(t, 'join', servers, { room });
    await untilAll([native, tab, late], (it) => `${it.links}` === 'direct,direct');
  });

  test('gives a stranger who has the name of a room no link, no address and no seat', async (t) => {
    const host = bot(t, 'host', settings(), { players: 3 });
    const { code, room_name } = await until(host, (it) => it.has_signalling);
    const socket = new WebSocket(`${settings().signalling_url}/${room_name}`);
    t.after(() => socket.close());
    /** @type {any[]} */
    const signals = [];
    socket.onmessage = ({ data }) => {
      const { Signal: signal } = JSON.parse(data);
      if (!signal) return;
      signals.push(JSON.parse(signal.data.text));
      const offer = JSON.stringify({ from: Array(8).fill(1), is_host: false, body: { Step: { Offer: 'v=0' } } });
      const forgeries = [signal.data, { ...signal.data, text: offer }, { text: offer, signature: '' }, { Offer: '' }];
      for (const data of [...forgeries, null, 'x'.repeat(100_000)]) {
        socket.send(JSON.stringify({ Signal: { receiver: signal.sender, data } }));
      }
    };
    const guess = bot(t, 'join', settings(), { room: room_name });
    assert.match((await until(guess, (it) => it.error)).error, /nobody hosts this room/);
    assert.deepEqual(signals.map((it) => it.body), ['Hello']);
    const { links, players, warning, has_signalling } = await host.facts();
    assert.deepEqual([links, players.length, warning, has_signalling], [[], 1, null, true]);

    await until(bot(t, 'join', settings(), { room: code }), (it) => it.players?.length === 2);
  });

  test('serves wss behind the nginx of the deployment page, to those who trust its certificate', async (t) => {
    const [key, certificate, port] = [file(''), file(''), await freePort()];
    run([
      ...['openssl', 'req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-subj', '/CN=play'],
      ...['-addext', `subjectAltName=IP:${INTERNET}`, '-addext', 'basicConstraints=critical,CA:FALSE'],
      ...['-keyout', key, '-out', certificate],
    ]);
    const site = deployed('nginx.conf', {
      'listen 443': `listen ${INTERNET}:${port}`,
      '/etc/ssl/play/fullchain.pem': certificate,
      '/etc/ssl/play/privkey.pem': key,
      '/srv/play': join(TARGET, 'page'),
      '127.0.0.1:3536': `${INTERNET}:${PORTS.signalling}`,
    });
    const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((it) => `${it}_temp_path ${SCRATCH}/${it};`);
    const main = `daemon off; master_process off; user root; pid ${SCRATCH}/nginx.pid; events {}`;
    const whole = file(`${main} http { access_log off; ${folders.join('')}\n${site} }`);
    await untilListening(start(t, ['nginx', '-e', 'stderr', '-c', whole]), port);

    const [servers, env] = [{ signalling_url: `wss://${INTERNET}:${port}/rooms` }, { SSL_CERT_FILE: certificate }];
    const room = await roomOf(bot(t, 'host', servers, { players: 3, env }));
    await until(bot(t, 'join', servers, { room, env }), (it) => it.phase === 'lobby');
    assert.match((await until(bot(t, 'join', servers, { room }), (it) => it.error)).error, /certificate/);
  });
});
