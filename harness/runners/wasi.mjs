// A cargo runner for wasm32-wasip1: node wasi.mjs PROGRAM.wasm [ARGUMENTS...]
import { readFile } from 'node:fs/promises';
import { WASI } from 'node:wasi';

const commandLine = process.argv.slice(2);
const system = new WASI({ version: 'preview1', args: commandLine, preopens: { '.': '.' } });
const program = await WebAssembly.compile(await readFile(commandLine[0]));
process.exitCode = system.start(await WebAssembly.instantiate(program, system.getImportObject()));
