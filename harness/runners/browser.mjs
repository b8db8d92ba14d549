// A cargo runner for wasm32-unknown-unknown: node browser.mjs PROGRAM.wasm
// It runs a harness binary's golden scenes in headless Chromium ($CHROMIUM, or `chromium` on the PATH).
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

// Runs in the page. Nothing in it waits, so the result is there when the page has loaded.
function play(base64) {
  const printed = [];
  const retick = { put_byte: (byte) => printed.push(byte), now_ms: () => performance.now() };
  let result;
  try {
    const program = new WebAssembly.Module(Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)));
    const status = new WebAssembly.Instance(program, { retick }).exports.main(0, 0);
    result = { status, text: new TextDecoder().decode(Uint8Array.from(printed)) };
  } catch (error) {
    result = { status: 2, error: String(error) };
  }
  document.documentElement.textContent = `result:${encodeURIComponent(JSON.stringify(result))}`;
}

const folder = mkdtempSync(join(tmpdir(), 'retick-'));
try {
  const page = join(folder, 'golden.html');
  writeFileSync(page, `<script>(${play})('${readFileSync(process.argv[2], 'base64')}')</script>`);
  const flags = [
    '--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
    '--disable-component-update', '--disable-sync', '--host-resolver-rules=MAP * ~NOTFOUND',
    '--enable-features=WebAssemblyUnlimitedSyncCompilation', '--js-flags=--no-liftoff',
    `--user-data-dir=${join(folder, 'profile')}`,
    // Chromium refuses to start its sandbox as root.
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
  ];
  const dom = execFileSync(process.env.CHROMIUM ?? 'chromium', [...flags, '--dump-dom', pathToFileURL(page).href], {
    encoding: 'utf8', stdio: 'pipe', timeout: 600_000,
  });
  const { status, text, error } = JSON.parse(decodeURIComponent(dom.match(/result:([^<]*)/)[1]));
  if (error) console.error(error);
  process.stdout.write(text ?? '');
  process.exitCode = status;
} finally {
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
