// Draws a scene on the canvas.

/** @typedef {[x: number, y: number, halfWidth: number, halfHeight: number]} Area */
/**
 * @typedef {{ seat: number, name: string, body: Area, fist: Area | null, faces_right: boolean,
 *   is_stunned: boolean, health: number, guard: number }} Figure
 */
/** @typedef {{ ground: Area[], fighters: Figure[], kill_cam: Scene | null }} Scene */

export const COLOURS = ['#ff6b6b', '#5cb3ff', '#ffd166', '#7be0a3'];
/** What fills the canvas, in metres. */
const VIEW = { width: 25, height: 15, top: 10.5 };
const KILL_CAM_SHARE = 0.22;
/** Text is laid out at this many times its size, as tiny fonts are spaced badly. */
const TEXT_SCALE = 40;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Scene} scene
 */
export function drawStage(pen, scene) {
  const { width, height } = pen.canvas;
  drawScene(pen, scene, 0, 0, width);
  if (scene.kill_cam) {
    drawScene(pen, scene.kill_cam, 8, 8, width * KILL_CAM_SHARE);
    pen.strokeStyle = COLOURS[2];
    pen.strokeRect(8, 8, width * KILL_CAM_SHARE, height * KILL_CAM_SHARE);
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Scene} scene
 * @param {number} left
 * @param {number} top
 * @param {number} width
 */
function drawScene(pen, scene, left, top, width) {
  const scale = width / VIEW.width;
  pen.save();
  pen.beginPath();
  pen.rect(left, top, width, VIEW.height * scale);
  pen.clip();
  pen.fillStyle = '#182848';
  pen.fill();
  pen.setTransform(scale, 0, 0, -scale, left + width / 2, top + VIEW.top * scale);
  for (const area of scene.ground) fill(pen, area, '#4f9d78');
  for (const figure of scene.fighters) drawFighter(pen, figure);
  pen.restore();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Figure} figure
 */
function drawFighter(pen, { seat, name, body, fist, faces_right, is_stunned, health, guard }) {
  const [x, y, , halfHeight] = body;
  const colour = COLOURS[seat];
  if (guard > 0) fill(pen, [x, y, 1.05, 1.05], '#9fe3ff55', 1.05);
  fill(pen, body, is_stunned ? '#fff' : colour, body[2]);
  fill(pen, [x + (faces_right ? 0.2 : -0.2), y + 0.4, 0.07, 0.07], '#0d1020', 0.07);
  if (fist) fill(pen, fist, `${colour}aa`, 0.2);
  fill(pen, [x, y + halfHeight + 0.2, (0.6 * health) / 100, 0.05], colour);
  pen.save();
  pen.translate(x, y + halfHeight + 0.4);
  pen.scale(1 / TEXT_SCALE, -1 / TEXT_SCALE);
  pen.font = `${0.4 * TEXT_SCALE}px system-ui, sans-serif`;
  pen.textAlign = 'center';
  pen.fillText(`P${seat + 1} ${name}`, 0, 0);
  pen.restore();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Area} area
 * @param {string} colour
 */
function fill(pen, [x, y, halfWidth, halfHeight], colour, radius = 0) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.roundRect(x - halfWidth, y - halfHeight, 2 * halfWidth, 2 * halfHeight, radius);
  pen.fill();
}
