// The player: the picture with its masks, and the clicks that correct them.
const STYLE = `
  :host { display: block; font-size: 13px; }
  [hidden] { display: none !important; }
  .screen { background: #18181b; border-radius: 8px; overflow: hidden; }
  .picture { position: relative; margin: auto; width: min(100%, var(--player-height) * var(--aspect)); }
  video { display: block; width: 100%; aspect-ratio: var(--aspect); object-fit: fill; }
  canvas { position: absolute; inset: 0; width: 100%; height: 100%; }
  #masks { z-index: 1; cursor: crosshair; outline-offset: -3px; }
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
  #refine, #mark:not(.second) { color: white; background: var(--color-accent); border-color: transparent; }`;

const MARKUP = `
  <div class="screen"><div class="picture">
    <video playsinline loop preload="auto"></video>
    <canvas id="masks" tabindex="0" aria-label="The picture. Arrow keys move a pointer, and Enter clicks."></canvas>
    <canvas id="picture"></canvas>
  </div></div>
  <div class="bar">
    <button id="play">Play</button>
    <button id="back" aria-label="Previous frame">‹</button>
    <input id="seek" type="range" min="0" value="0" aria-label="Frame">
    <button id="next" aria-label="Next frame">›</button>
    <output id="frame"></output>
  </div>
  <div class="tools">
    <span class="hint">Click in the picture on the</span>
    <span>
      <label><input type="radio" name="kind" id="object" checked> object</label>
      <label><input type="radio" name="kind"> background</label>
    </span>
    <span class="apply" hidden>
      <button id="refine" data-needs-query>Propagate</button>
      <select id="instance" aria-label="Instance to correct"></select>
      <label data-needs-query><input type="checkbox" id="onward"> from here on</label>
      <button id="add" data-needs-query>Add as new</button>
      <button id="mark">Mark as a query</button>
      <button id="clear">Clear clicks</button>
    </span>
  </div>`;

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function send(detail) {
  const { revision } = player().view;
  document.dispatchEvent(new CustomEvent("earmark", { detail: { revision, ...detail } }));
}

class Player extends HTMLElement {
  static observedAttributes = ["data-view"];
  frame = 0;
  starts = [];
  clicks = [];
  preview = null; // the outline that the clicks give
  highlight = null; // the track and instance of the lane under the pointer
  pointer = null; // where the keyboard would click

  constructor() {
    super();
    this.attachShadow({ mode: "open" }).innerHTML = `<style>${STYLE}</style>${MARKUP}`;
    const find = (this.find = (selector) => this.shadowRoot.querySelector(selector));
    const [video, masks] = [(this.video = find("video")), find("#masks")];
    find("#play").onclick = () => (video.paused ? video.play() : video.pause());
    find("#back").onclick = () => this.seek(this.frame - 1);
    find("#next").onclick = () => this.seek(this.frame + 1);
    find("#seek").oninput = (event) => this.seek(Number(event.target.value));
    masks.onclick = ({ offsetX, offsetY }) => this.mark(offsetX / masks.clientWidth, offsetY / masks.clientHeight);
    masks.onkeydown = (event) => this.steer(event);
    masks.onblur = () => this.show({ pointer: null });
    for (const action of ["refine", "add", "mark"]) {
      const button = find(`#${action}`);
      button.onclick = (event) => event.detail > 1 || this.apply(action);
      button.onpointerenter = button.onfocus = () => this.askPreview(action !== "refine");
    }
    find("#instance").onchange = () => this.askPreview(false);
    find("#clear").onclick = () => this.show({ clicks: [], preview: null });
    video.onplay = video.onpause = () => {
      find("#play").textContent = video.paused ? "Play" : "Pause";
      this.draw();
    };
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
    this.shadowRoot.querySelectorAll("[data-needs-query]").forEach((each) => (each.hidden = view.query === null));
    this.find("#mark").classList.toggle("second", view.query !== null);
    this.find("#seek").max = view.frames - 1;
    this.find(".picture").style.setProperty("--aspect", view.width / view.height);
    this.show({ clicks: [], preview: null, highlight: null });
    if (view.video !== last?.video) {
      this.frame = 0;
      this.video.src = `mine/video/${view.video}`;
      this.starts = await (await fetch(`mine/starts/${view.video}`)).json();
      const asked = location.hash.match(/frame=(\d+)/); // a link from the review page
      if (asked) return this.seek(Number(asked[1]));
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
    if (low !== this.frame) Object.assign(this, { clicks: [], preview: null }); // meant for another picture
    this.frame = low;
    this.draw(true);
  }

  show(changes) {
    Object.assign(this, changes);
    this.draw();
  }

  /** Click at these shares of the picture's width and height. */
  mark(across, down) {
    const { width, height } = this.view;
    const within = (value, side) => Math.min(Math.max(Math.floor(value * side), 0), side - 1);
    this.video.pause();
    this.show({ clicks: [...this.clicks, [within(across, width), within(down, height), this.find("#object").checked]] });
    this.askPreview(false);
  }

  steer(event) {
    const [x, y] = this.pointer ?? [0.5, 0.5];
    const step = event.shiftKey ? 0.1 : 0.01;
    if (event.key in ARROWS) {
      const moved = [x, y].map((at, axis) => Math.min(Math.max(at + step * ARROWS[event.key][axis], 0), 1));
      this.show({ pointer: moved });
    } else if (event.key === "Enter") this.mark(x, y);
    else return;
    event.preventDefault();
  }

  get instance() {
    const chosen = this.find("#instance").value;
    return chosen === "" ? null : Number(chosen);
  }

  async askPreview(asNew) {
    const { clicks, view, instance } = this;
    const asked = new URLSearchParams({ clicks: JSON.stringify(clicks) });
    if (!asNew && view.query !== null) asked.set("query", view.query);
    if (!asNew && instance !== null) asked.set("instance", instance);
    const url = `mine/preview/${this.frame}?${asked}`;
    if (url === this.asked && this.preview !== null) return;
    this.asked = url;
    const preview = await fetch(url).then((reply) => (reply.ok ? reply.json() : ""), () => "");
    if (url === this.asked && clicks === this.clicks) this.show({ preview });
  }

  apply(action) {
    const { instance, frame, clicks } = this;
    send({ action, instance, frame, clicks, onward: this.find("#onward").checked });
  }

  /** The picture is drawn here too, in the same step as its masks, so that neither runs ahead. */
  draw(isNewFrame = false) {
    const { view, frame, video } = this;
    if (!view) return;
    const paths = view.query === null ? [] : outlines(view, 0, frame);
    video.playbackRate = paths ? 1 : 0; // it waits for masks as it would for more of the video
    if (!video.paused && !(paths && isNewFrame)) return;
    prepare(this.find("#picture"), view)[0].drawImage(video, 0, 0, view.width, view.height);
    const [pen, pixel] = prepare(this.find("#masks"), view);
    paint(pen, pixel, view, paths, view.present ? null : "#fbbf24");
    const lit = this.highlight && outlines(view, this.highlight.track, frame)?.[this.highlight.instance];
    paint(pen, pixel, view, [lit, this.preview].filter(Boolean), "white");
    const pointer = this.pointer && [this.pointer[0] * view.width, this.pointer[1] * view.height, null];
    for (const [x, y, onObject] of [...this.clicks, ...(pointer ? [pointer] : [])]) {
      pen.beginPath();
      pen.arc(x, y, 5 * pixel, 0, 2 * Math.PI);
      const fillStyle = onObject === null ? "black" : onObject ? "#16a34a" : "#dc2626";
      Object.assign(pen, { fillStyle, strokeStyle: "white", lineWidth: 2 * pixel });
      pen.fill();
      pen.stroke();
    }
    this.find(".apply").hidden = !this.clicks.length;
    this.find("#seek").value = frame;
    this.find("#frame").textContent = `frame ${frame}`;
    document.getElementById("details")?.style.setProperty("--playhead", `${(100 * (frame + 0.5)) / view.frames}%`);
    if (video.paused) document.querySelectorAll("earmark-candidate").forEach((each) => each.draw?.());
  }
}

customElements.define("earmark-player", Player);
