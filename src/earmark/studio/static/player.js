// The player and the candidates' small pictures. Masks arrive as outlines and are drawn here, so
// an answer or a correction shows without any video being encoded.
(() => {
  const STYLE = `
    :host { display: block; font-size: 13px; }
    [hidden] { display: none !important; }
    .screen { background: #18181b; border-radius: 8px; overflow: hidden; }
    .picture { position: relative; margin: auto; width: min(100%, 56vh * var(--aspect)); }
    video { display: block; width: 100%; aspect-ratio: var(--aspect); object-fit: fill; }
    canvas { position: absolute; inset: 0; width: 100%; height: 100%; cursor: crosshair; }
    .bar, .tools, .apply { display: flex; align-items: center; gap: 6px 8px; }
    .bar, .tools { margin-top: 8px; }
    .tools, .apply { flex-wrap: wrap; }
    .tools { min-height: 30px; }
    [type=range] { flex: 1; min-width: 0; }
    input { accent-color: var(--color-accent); }
    output { font-variant-numeric: tabular-nums; white-space: nowrap; }
    .hint { color: var(--body-text-color-subdued); }
    button, select {
      padding: 4px 12px; font: inherit; color: inherit; cursor: pointer; white-space: nowrap; border-radius: 6px;
      border: 1px solid var(--border-color-primary); background: var(--background-fill-primary);
    }
    #play { min-width: 5.5em; }
    #refine { color: white; background: var(--color-accent); border-color: transparent; }`;

  const MARKUP = `
    <div class="screen"><div class="picture">
      <video playsinline loop preload="auto"></video><canvas aria-label="Masks"></canvas>
    </div></div>
    <div class="bar">
      <button id="play">Play</button>
      <button id="back" aria-label="Previous frame">‹</button>
      <input id="seek" type="range" min="0" value="0" aria-label="Frame">
      <button id="next" aria-label="Next frame">›</button>
      <output id="frame"></output>
    </div>
    <div class="tools">
      <span class="hint">To fix it, click in the picture on the</span>
      <span>
        <label><input type="radio" name="kind" id="object" checked> object</label>
        <label><input type="radio" name="kind"> background</label>
      </span>
      <span class="apply" hidden>
        <button id="refine">Propagate</button>
        <select id="instance" aria-label="Instance to correct"></select>
        <label><input type="checkbox" id="onward"> from here on</label>
        <button id="add">Add as new</button>
        <button id="clear">Clear clicks</button>
      </span>
    </div>`;

  const player = () => document.querySelector("earmark-player");

  function send(detail) {
    const { revision } = player().view;
    document.dispatchEvent(new CustomEvent("earmark", { detail: { revision, ...detail } }));
  }

  const chunks = new Map(); // by URL: each frame's outlines, or null while they load

  /** One frame's outlines. Those that are not here yet are fetched, and drawn when they come. */
  function outlines(view, track, frame) {
    const [here] = [frame, Math.min(frame + view.chunk, view.frames - 1)].map((wanted) => {
      const url = `mine/outlines/${view.revision}/${track}/${Math.floor(wanted / view.chunk)}`;
      if (!chunks.has(url)) {
        if (chunks.size >= 200) chunks.delete(chunks.keys().next().value);
        chunks.set(url, null);
        fetch(url)
          .then((reply) => (reply.ok ? reply.json() : Promise.reject()))
          .then((frames) => chunks.set(url, frames) && player()?.draw())
          .catch(() => chunks.delete(url));
      }
      return chunks.get(url);
    });
    return here?.[frame % view.chunk] ?? [];
  }

  /** Clear the canvas, and return a pen in the frame's pixels with the size of a screen pixel. */
  function prepare(canvas, view) {
    const width = Math.max(1, Math.round(canvas.clientWidth * devicePixelRatio));
    canvas.width = width;
    canvas.height = Math.max(1, Math.round((width * view.height) / view.width));
    const pen = canvas.getContext("2d");
    pen.scale(width / view.width, width / view.width);
    return [pen, (view.width / width) * devicePixelRatio];
  }

  function paint(pen, pixel, view, paths, rejected) {
    pen.save();
    pen.translate(0.5, 0.5); // outlines run through the centres of pixels
    pen.lineJoin = "round";
    pen.lineWidth = (rejected ? 2.5 : 1.5) * pixel;
    pen.setLineDash(rejected ? [5 * pixel, 4 * pixel] : []);
    paths.forEach((outline, number) => {
      const path = new Path2D(outline);
      pen.fillStyle = pen.strokeStyle = rejected ? "#fbbf24" : view.colours[number % view.colours.length];
      pen.globalAlpha = rejected ? 0.15 : 0.45;
      pen.fill(path, "evenodd");
      pen.globalAlpha = 1;
      pen.stroke(path);
    });
    pen.restore();
  }

  class Player extends HTMLElement {
    static observedAttributes = ["data-view"];
    frame = 0;
    starts = [];
    clicks = [];

    constructor() {
      super();
      this.attachShadow({ mode: "open" }).innerHTML = `<style>${STYLE}</style>${MARKUP}`;
      const find = (this.find = (selector) => this.shadowRoot.querySelector(selector));
      const video = (this.video = find("video"));
      find("#play").onclick = () => (video.paused ? video.play() : video.pause());
      find("#back").onclick = () => this.seek(this.frame - 1);
      find("#next").onclick = () => this.seek(this.frame + 1);
      find("#seek").oninput = (event) => this.seek(Number(event.target.value));
      find("canvas").onclick = (event) => this.mark(event);
      find("#refine").onclick = () => this.apply("refine");
      find("#add").onclick = () => this.apply("add");
      find("#clear").onclick = () => this.setClicks([]);
      video.onplay = video.onpause = () => (find("#play").textContent = video.paused ? "Play" : "Pause");
      video.onloadeddata = video.onseeked = () => this.showTime(video.currentTime);
      const follow = (_, shown) => {
        this.showTime(shown.mediaTime);
        video.requestVideoFrameCallback(follow);
      };
      video.requestVideoFrameCallback(follow);
      new ResizeObserver(() => this.draw()).observe(video);
    }

    async attributeChangedCallback(_, before, now) {
      if (now === before || !now) return;
      const last = this.view;
      const view = (this.view = JSON.parse(now));
      const numbers = Array.from({ length: view.instances }, (_, n) => new Option(`instance ${n}`, n));
      this.find("#instance").replaceChildren(new Option("nearest instance", ""), ...numbers);
      this.find("#instance").hidden = view.instances < 2;
      this.find(".tools").hidden = view.query === null;
      this.find("#seek").max = view.frames - 1;
      this.find(".picture").style.setProperty("--aspect", view.width / view.height);
      this.setClicks([]);
      if (view.video !== last?.video) {
        this.frame = 0;
        this.video.src = `mine/video/${view.video}`;
        this.starts = await (await fetch(`mine/starts/${view.video}`)).json();
      }
      const inSight = view.visible.some(([first, end]) => first <= this.frame && this.frame <= end);
      if (view.query !== last?.query && view.visible.length && !inSight) this.seek(view.visible[0][0]);
    }

    seek(frame) {
      frame = Math.max(0, Math.min(frame, this.view.frames - 1));
      this.video.pause();
      if (this.starts.length) this.video.currentTime = (this.starts[frame] + this.starts[frame + 1]) / 2;
    }

    showTime(seconds) {
      let [low, high] = [0, this.starts.length - 2];
      while (low < high) {
        const middle = Math.ceil((low + high) / 2);
        if (this.starts[middle] <= seconds + 0.001) low = middle;
        else high = middle - 1;
      }
      if (low !== this.frame) this.clicks = []; // they were meant for another picture
      this.frame = low;
      this.draw();
    }

    mark(event) {
      if (this.view.query === null) return;
      this.video.pause();
      const scale = this.view.width / event.target.clientWidth;
      const x = Math.min(Math.max(event.offsetX * scale, 0), this.view.width - 1);
      const y = Math.min(Math.max(event.offsetY * scale, 0), this.view.height - 1);
      this.setClicks([...this.clicks, [x, y, this.find("#object").checked]]);
    }

    setClicks(clicks) {
      this.clicks = clicks;
      this.draw();
    }

    apply(action) {
      const chosen = this.find("#instance").value;
      const instance = chosen === "" ? null : Number(chosen);
      send({ action, instance, frame: this.frame, clicks: this.clicks, onward: this.find("#onward").checked });
    }

    draw() {
      const { view, frame } = this;
      if (!view) return;
      const [pen, pixel] = prepare(this.find("canvas"), view);
      if (view.query !== null) paint(pen, pixel, view, outlines(view, 0, frame), !view.present);
      for (const [x, y, onObject] of this.clicks) {
        pen.beginPath();
        pen.arc(x, y, 5 * pixel, 0, 2 * Math.PI);
        Object.assign(pen, { fillStyle: onObject ? "#16a34a" : "#dc2626", strokeStyle: "white", lineWidth: 2 * pixel });
        pen.fill();
        pen.stroke();
      }
      this.find(".apply").hidden = !this.clicks.length;
      this.find("#seek").value = frame;
      this.find("#frame").textContent = `frame ${frame}`;
      document.getElementById("details")?.style.setProperty("--playhead", `${(100 * (frame + 0.5)) / view.frames}%`);
      document.querySelectorAll("earmark-candidate").forEach((candidate) => candidate.draw?.());
    }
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
      paint(pen, pixel, view, outlines(view, this.dataset.track, frame), false);
    }
  }

  customElements.define("earmark-player", Player);
  customElements.define("earmark-candidate", Candidate);

  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-action]");
    if (button) send({ ...button.dataset });
    const lane = event.target.closest("[data-seek]")?.getBoundingClientRect();
    if (lane) player().seek(Math.floor(((event.clientX - lane.left) / lane.width) * player().view.frames));
  });
})();
