// Masks arrive as outlines and are drawn here, so a correction shows with no video being encoded.
const player = () => document.querySelector("earmark-player");
const chunks = new Map(); // by URL: each frame's outlines, or null while they load

/** One frame's outlines, or null while they are fetched. The next chunk is fetched ahead. */
function outlines(view, track, frame) {
  const next = frame - (frame % view.chunk) + view.chunk;
  const [here] = [frame, next < view.frames ? next : 0].map((wanted) => {
    const url = `mine/outlines/${view.revision}/${track}/${Math.floor(wanted / view.chunk)}`;
    if (!chunks.has(url)) {
      if (chunks.size >= 200) chunks.delete(chunks.keys().next().value);
      chunks.set(url, null);
      fetch(url)
        .then((reply) => (reply.ok ? reply.json() : []))
        .then((frames) => chunks.set(url, frames) && player()?.draw())
        .catch(() => chunks.delete(url));
    }
    return chunks.get(url);
  });
  return here && (here[frame % view.chunk] ?? []);
}

/** Clear the canvas, and return a pen in the frame's pixels with the size of a screen pixel. */
function prepare(canvas, view) {
  const width = Math.max(1, Math.round(canvas.clientWidth * devicePixelRatio));
  const height = Math.max(1, Math.round((width * view.height) / view.width));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(width / view.width, width / view.width);
  return [pen, (view.width / width) * devicePixelRatio];
}

/** Each outline in its instance's colour, or all dashed in one colour. */
function paint(pen, pixel, view, paths, dashed = null) {
  pen.save();
  pen.translate(0.5, 0.5); // outlines run through the centres of pixels
  pen.lineJoin = "round";
  pen.lineWidth = (dashed ? 2.5 : 1.5) * pixel;
  pen.setLineDash(dashed ? [5 * pixel, 4 * pixel] : []);
  paths?.forEach((outline, number) => {
    const path = new Path2D(outline);
    pen.fillStyle = pen.strokeStyle = dashed ?? view.colours[number % view.colours.length];
    pen.globalAlpha = dashed ? 0.25 : 0.45;
    pen.fill(path, "evenodd");
    pen.globalAlpha = 1;
    pen.stroke(path);
  });
  pen.restore();
}

/** One candidate's masks on the frame that the player shows. */
class Candidate extends HTMLElement {
  static observedAttributes = ["data-track"];

  constructor() {
    super();
    this.attachShadow({ mode: "open" }).innerHTML = `<canvas style="display: block; width: 100%"></canvas>`;
  }

  attributeChangedCallback() {
    requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { view, video, frame } = player() ?? {};
    if (!view || view.query === null || !this.isConnected) return;
    const [pen, pixel] = prepare(this.shadowRoot.querySelector("canvas"), view);
    pen.drawImage(video, 0, 0, view.width, view.height);
    paint(pen, pixel, view, outlines(view, this.dataset.track, frame));
  }
}

customElements.define("earmark-candidate", Candidate);
