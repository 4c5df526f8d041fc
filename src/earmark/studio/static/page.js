// The page as a whole: its buttons, dropped files, and what must be said when something is lost.
const sentenceBox = () => document.querySelector("#sentence input, #sentence textarea");

/** A message above everything, which needs no server. With no text it goes away. */
function announce(name, text) {
  document.getElementById(name)?.remove();
  if (!text) return;
  const notice = Object.assign(document.createElement("p"), { id: name, className: "notice", role: "alert" });
  notice.append(text, Object.assign(document.createElement("button"), { textContent: "Close" }));
  notice.lastChild.onclick = () => notice.remove();
  document.body.prepend(notice);
}

document.addEventListener("click", (event) => {
  const asked = { ...event.target.closest("[data-action]")?.dataset };
  // The second click of a double click would land on whatever has taken the button's place.
  if (event.detail > 1) return;
  if (asked.action === "rename") asked.value = prompt("A name for this query, and its class in labels:", asked.value);
  if (asked.action === "delete" && !confirm(`Delete “${asked.value}” and its corrections?`)) return;
  if (asked.action && asked.value !== null) send(asked);
  const lane = event.target.closest("[data-seek]")?.getBoundingClientRect();
  if (lane) player().seek(Math.floor(((event.clientX - lane.left) / lane.width) * player().view.frames));
  const time = event.target.closest("[data-time]")?.dataset.time;
  if (time) document.querySelector(".blurred video").currentTime = Math.max(time, 0);
});

for (const kind of ["pointerover", "focusin"]) {
  document.addEventListener(kind, (event) => {
    const lane = event.target.closest?.(".lane[data-track]")?.dataset;
    if (lane || player()?.highlight) player().show({ highlight: lane && { ...lane } });
  });
}

// Gradio's own drop zones see to what is dropped on them.
for (const kind of ["dragover", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (event.defaultPrevented || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    const input = document.querySelector("#open input[type=file]");
    if (kind !== "drop" || !input) return;
    input.files = event.dataTransfer.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  });
}

addEventListener("pagehide", () => sentenceBox() && sessionStorage.setItem("sentence", sentenceBox().value));
const arrival = setInterval(() => {
  if (!document.querySelector("#player .empty, #player .name")) return;
  clearInterval(arrival);
  sentenceBox().value ||= sessionStorage.getItem("sentence") ?? "";
  sentenceBox().dispatchEvent(new Event("input", { bubbles: true }));
  if (sessionStorage.getItem("restarted"))
    announce("server", "The studio was restarted, and keeps no files when it stops. Open your video or saved result again.");
  sessionStorage.removeItem("restarted");
}, 50);

let isAway = false;
setInterval(async () => {
  const reply = await fetch("mine/visit").catch(() => null);
  if (reply?.status === 403) {
    sessionStorage.setItem("restarted", "yes");
    location.reload();
  } else if (isAway !== !reply?.ok) {
    isAway = !isAway;
    announce("server", isAway && "The studio is not answering. This page will reconnect once it is running again.");
  }
}, 2000);

const NO_MICROPHONE =
  "The microphone cannot be used. Allow it in this site's settings, beside the address, and reload the page. " +
  "It works only on localhost or over HTTPS. You can also type, or drop a voice note.";
if (navigator.mediaDevices) {
  const listen = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  navigator.mediaDevices.getUserMedia = (wanted) =>
    listen(wanted).catch((refusal) => {
      announce("microphone", NO_MICROPHONE);
      throw refusal;
    });
} else {
  document.addEventListener("click", (event) => event.target.closest("#voice .record-button") && announce("microphone", NO_MICROPHONE));
}
