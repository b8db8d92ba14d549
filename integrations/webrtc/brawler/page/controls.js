// The keyboard and gamepads, as one set of controls.

/** @typedef {'lunge' | 'shield' | 'ready' | 'next_build' | 'pause'} Action */
/** @typedef {{ keys: string[], button: number }} Binding */

/** In the order of the bits that `Game.update` takes. Buttons are those of the standard gamepad layout. */
const HELD = [
  { keys: ['KeyA', 'ArrowLeft'], button: 14 },
  { keys: ['KeyD', 'ArrowRight'], button: 15 },
  { keys: ['KeyS', 'ArrowDown'], button: 13 },
  { keys: ['KeyW', 'ArrowUp'], button: 12 },
  { keys: ['Space'], button: 0 },
  { keys: ['KeyJ'], button: 2 },
  { keys: ['KeyK'], button: 3 },
];

/** @type {(Binding & { action: Action })[]} */
const PRESSED = [
  { keys: ['KeyL'], button: 1, action: 'lunge' },
  { keys: ['KeyI'], button: 5, action: 'shield' },
  { keys: ['KeyR'], button: 9, action: 'ready' },
  { keys: ['KeyQ'], button: 4, action: 'next_build' },
  { keys: ['KeyZ'], button: 8, action: 'pause' },
];

const STICK_DEAD_ZONE = 0.5;

export class Controls {
  /** @type {Set<string>} */
  #keys = new Set();
  /** Keys that went down since the last read, so that a tap between two frames counts. @type {Set<string>} */
  #taps = new Set();
  /** @type {Action[]} */
  #down = [];

  constructor() {
    addEventListener('keydown', (event) => {
      const isOurs = [...HELD, ...PRESSED].some(({ keys }) => keys.includes(event.code));
      const isTyping = event.target instanceof HTMLInputElement && !event.target.readOnly;
      if (!isOurs || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.#keys.add(event.code);
      this.#taps.add(event.code);
    });
    addEventListener('keyup', (event) => this.#keys.delete(event.code));
    // A key that is let go in another window is never heard of.
    addEventListener('blur', () => this.#keys.clear());
  }

  /** What is held, as bits, and the actions that were pressed since the last call. */
  read() {
    // A browser may give gamepads only to a page from https or localhost.
    const pads = (navigator.getGamepads?.() ?? []).filter((pad) => pad !== null);
    /** @param {Binding} binding */
    const holds = ({ keys, button }) =>
      keys.some((key) => this.#keys.has(key) || this.#taps.has(key)) ||
      pads.some((pad) => pad.buttons[button]?.pressed);
    const tilts = pads.map(({ axes: [x = 0, y = 0] }) => [-x, x, y, -y]);
    const held = HELD.map((binding, bit) => holds(binding) || tilts.some((tilt) => tilt[bit] > STICK_DEAD_ZONE));
    const down = PRESSED.filter(holds).map(({ action }) => action);
    const actions = down.filter((action) => !this.#down.includes(action));
    this.#down = down;
    this.#taps.clear();
    return { held: held.reduce((bits, isHeld, bit) => bits | (Number(isHeld) << bit), 0), actions };
  }
}
