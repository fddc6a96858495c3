// Shows the page that panel.py writes, and tells it what the user does.
//
//   data-do, data-with   call the panel's `_on_<do>(...with)`; a field adds its value
//   data-once            the second click of a double click is ignored
//   aria-disabled        does nothing, but can still take the focus and explain itself
//   data-tip             plain text, shown on hover and on focus
//   data-key             an element whose key changes is made anew, so its animation plays again
//   data-chart           the place of a Vega-Lite chart, whose rows may have `tip` and `do`
//   data-reveal          is scrolled into view in its `.rl-scroll` box whenever this changes
//   data-focus           takes the focus when it appears, if the focus was in the panel
//   data-walk            the arrow keys move the focus among its children

const FIELD = "input, select, textarea";
const POLL_MS = 250, LOST_MS = 5000;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PANEL_KEYS = ["Enter", " ", "Home", "End", "PageUp", "PageDown", ...Object.keys(ARROWS)];

/** Whether a key works the panel. All others are the notebook's, such as Ctrl+S and Shift+Enter. */
function isPanelKey({ key, target, ctrlKey, metaKey, altKey, shiftKey }) {
  if (ctrlKey || metaKey || altKey || (shiftKey && key === "Enter")) return false;
  return target.matches(FIELD) || PANEL_KEYS.includes(key);
}

/** Change `old` until it equals `now`, so that focus, drags and transitions carry on. */
function morph(old, now, waiting) {
  const wanted = [...now.childNodes];
  wanted.forEach((node, place) => {
    const there = old.childNodes[place];
    if (!there) return old.append(node);
    if (there.nodeName !== node.nodeName || there.dataset?.key !== node.dataset?.key) {
      return there.replaceWith(node);
    }
    if (!node.attributes) { // text
      if (there.data !== node.data) there.data = node.data;
      return;
    }
    if (node.dataset.chart && node.dataset.chart === there.dataset.chart) return;
    if (there.dataset.chart) return there.replaceWith(node);
    const { value, checked } = node;
    for (const { name } of [...there.attributes]) {
      if (!node.hasAttribute(name)) there.removeAttribute(name);
    }
    for (const { name, value } of node.attributes) {
      if (there.getAttribute(name) !== value) there.setAttribute(name, value);
    }
    morph(there, node, waiting);
    if (there.matches(FIELD) && !there.typedIn && !waiting(there)) {
      if (there.value !== value) there.value = value;
      there.checked = checked;
    }
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}

/** The nearest sibling that lies more in this direction than across it. */
function neighbour(node, [right, down]) {
  const from = node.getScreenCTM();
  const ways = [...node.parentNode.children].map((other) => {
    const to = other.getScreenCTM(), [x, y] = [to.e - from.e, to.f - from.f];
    return { other, along: x * right + y * down, across: Math.abs(x * down + y * right) };
  });
  const ahead = ways.filter(({ along, across }) => along > across);
  return ahead.sort((a, b) => a.along + a.across - b.along - b.across)[0]?.other;
}

async function chartLibrary(source) {
  const address = () => URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  await (globalThis.rlnotesLoading ??= import(address()));
  return globalThis.rlnotesEmbed;
}

/** Vega is slow to load and to draw its first chart, so it does both while the kernel still works. */
function initialize({ model }) {
  if (!model.get("library") || globalThis.rlnotesLoading) return;
  const encoding = { x: { field: "x", type: "quantitative" }, y: { field: "y", type: "nominal" } };
  const spec = { data: { values: [{ x: 0, y: 0 }] }, layer: [{ mark: "circle", encoding }] };
  chartLibrary(model.get("library"))
    .then((embed) => embed(document.createElement("div"), spec, { renderer: "svg" }))
    .then(({ finalize }) => finalize());
}

function render({ model, el }) {
  el.innerHTML = `<div class="rlnotes" tabindex="-1">
    <div class="rl-page"></div><div class="rl-tip" role="tooltip" hidden></div>
    <div class="rl-error" role="alert" title="Click to close" hidden></div>
    <div class="rl-silent" role="alert">No answer yet. If the kernel was restarted, run this cell again.</div>
  </div>`;
  const root = el.firstChild, [page, tip, error, silent] = root.children;
  const queue = [];
  let sent = null; // the message that awaits its answer
  let timer; // for the next tick or poll, or for giving up on an answer
  let tipped = null; // the element whose tooltip is showing
  let drawing = Promise.resolve(); // charts are redrawn one after another
  let undrawn = 0; // how many redraws are waiting
  let lastTick = 0;

  function showError(text) {
    error.textContent = text;
    error.hidden = !text;
  }

  // One message is under way at a time. A drag replaces its own waiting message, and never piles up.
  function send(message, source) {
    if (source && queue.at(-1)?.source === source) queue.pop();
    queue.push({ message, source });
    proceed();
  }

  /** Send the next message if none is under way, or else plan the next tick or poll. */
  function proceed() {
    if (root.matches(".rl-ended")) return;
    const { busy, working, tick } = model.get("shown");
    if (!sent) {
      clearTimeout(timer);
      sent = queue.shift();
      if (sent) {
        sent.id = Math.random();
        try {
          model.send({ ...sent.message, id: sent.id });
        } catch {
          return ended();
        }
        timer = setTimeout(lost, LOST_MS);
      } else if (tick) {
        const due = lastTick + 1000 * tick - performance.now();
        timer = setTimeout(() => {
          lastTick = performance.now();
          send({ do: "tick", with: [] });
        }, due);
      } else if (working) timer = setTimeout(send, busy ? 0 : POLL_MS, {});
    }
    const acting = [sent, ...queue].some((item) => item?.message.do && item.message.do !== "tick");
    root.setAttribute("aria-busy", Boolean(busy || acting || undrawn));
  }

  function lost() {
    root.classList.add("rl-unanswered");
    sent = null;
    if (queue.length) proceed();
  }

  function ended() {
    clearTimeout(timer);
    silent.textContent = "The kernel has stopped or restarted. Run this cell again to use the panel.";
    root.classList.add("rl-unanswered", "rl-ended");
    root.setAttribute("aria-busy", false);
    if (root.contains(document.activeElement)) root.focus({ preventScroll: true });
    for (const control of page.querySelectorAll(`${FIELD}, button`)) control.disabled = true;
  }

  function answered({ answers }) {
    root.classList.remove("rl-unanswered");
    if (sent && answers !== sent.id) return;
    const edited = sent?.source;
    sent = null;
    if (edited) show();
    else proceed();
  }

  function show() {
    const shown = model.get("shown"), fresh = document.createElement("template");
    const focused = root.contains(document.activeElement);
    fresh.innerHTML = shown.html;
    morph(page, fresh.content, (field) => [sent, ...queue].some((item) => item?.source === field));
    root.classList.toggle("rl-failed", shown.failed);
    showError(shown.error);
    const next = page.querySelector("[data-focus]");
    if (focused && next && !next.hadFocus) next.focus({ preventScroll: true });
    if (next) next.hadFocus = true;
    if (focused && !root.contains(document.activeElement)) root.focus({ preventScroll: true });
    page.querySelectorAll("[data-reveal]").forEach(reveal);
    if (tipped) showTip(tipped.isConnected ? tipped : null);
    if (shown.charts) redraw();
    proceed();
  }

  function reveal(item) {
    const box = item.closest(".rl-scroll");
    if (!box.clientHeight || box.revealed === item.dataset.reveal || box.querySelector(":active")) return;
    box.revealed = item.dataset.reveal;
    const [inner, outer] = [item, box].map((node) => node.getBoundingClientRect());
    box.scrollTop += Math.min(inner.top - outer.top, 0) || Math.max(inner.bottom - outer.bottom, 0);
  }

  function redraw() {
    undrawn++;
    drawing = drawing
      .then(() => Promise.all([...page.querySelectorAll("[data-chart]")].map(chart)))
      .catch((problem) => showError(`A chart failed: ${problem}`))
      .then(() => {
        undrawn--;
        proceed();
      });
  }

  async function chart(place) {
    const { spec, rows } = model.get("shown").charts?.[place.dataset.chart] ?? {};
    const [width, height] = [place.clientWidth, place.clientHeight];
    if (!spec || !width) return;
    const [form, data] = [JSON.stringify([spec, width, height]), JSON.stringify(rows)];
    if (place.form !== form) {
      const embed = await chartLibrary(model.get("library"));
      const tooltip = (_, event, item) => showTip(item?.datum?.tip && event.target, item?.datum?.tip);
      const sized = { ...spec, width, height, datasets: { rows: JSON.parse(data) } };
      const holder = document.createElement("div");
      const { view } = await embed(holder, sized, { actions: false, renderer: "svg", tooltip });
      view.addEventListener("click", (_, item) => {
        if (item?.datum?.do) send({ do: item.datum.do[0], with: item.datum.do.slice(1) });
      });
      place.view?.finalize();
      place.replaceChildren(holder);
      place.view = view;
    } else if (place.rows !== data) await place.view.data("rows", JSON.parse(data)).resize().runAsync();
    Object.assign(place, { form, rows: data });
  }

  function showTip(target, text = target?.dataset.tip) {
    tipped = text ? target : null;
    tip.hidden = !text;
    if (!text) return;
    tip.textContent = text;
    const [at, all] = [target, root].map((node) => node.getBoundingClientRect());
    const left = at.left + at.width / 2 - tip.offsetWidth / 2 - all.left;
    const below = at.bottom - all.top + 6, above = at.top - all.top - tip.offsetHeight - 6;
    tip.style.left = `${Math.max(0, Math.min(left, all.width - tip.offsetWidth))}px`;
    tip.style.top = `${below + tip.offsetHeight > all.height ? Math.max(above, 0) : below}px`;
  }

  function act(target, value = []) {
    if (target.getAttribute("aria-disabled") === "true") return;
    const message = { do: target.dataset.do, with: [...JSON.parse(target.dataset.with), ...value] };
    send(message, target.matches(FIELD) ? target : null);
  }

  const on = (type, selector, handle) =>
    page.addEventListener(type, (event) => {
      const target = event.target.closest(selector);
      if (target) handle(target, event);
    });
  on("click", `[data-do]:not(${FIELD})`, (target, { detail }) => {
    // The first click may have put something else under the pointer, so it is the one that counts.
    if (detail !== 2 || !root.once) act(target);
    root.once = target.hasAttribute("data-once");
  });
  on("keydown", `[data-do]:not(${FIELD}, button)`, (target, event) => {
    if (!["Enter", " "].includes(event.key) || !isPanelKey(event)) return;
    event.preventDefault();
    act(target);
  });
  on("keydown", "[data-walk] > *", (target, event) => {
    const way = isPanelKey(event) && ARROWS[event.key];
    if (!way) return;
    event.preventDefault();
    neighbour(target, way)?.focus();
  });
  on("keypress", "button", (_, event) => isPanelKey(event) || event.preventDefault());
  // JupyterLab passes over a key whose target has this attribute. The window hears of a key first.
  function shareKey(event) {
    if (!root.contains(event.target)) return;
    event.target.toggleAttribute("data-lm-suppress-shortcuts", isPanelKey(event));
  }
  window.addEventListener("keydown", shareKey, true);
  on("input", "input[data-do]", (field) => {
    if (field.type === "range") act(field, [field.value]);
    else field.typedIn = field.type === "text";
  });
  function enter(field) {
    if (field.type === "text" && !field.typedIn) return;
    field.typedIn = false;
    act(field, [field.type === "checkbox" ? field.checked : field.value]);
  }
  on("change", "[data-do]:not([type=range])", enter);
  on("keydown", "[data-do][type=text]", (field, { key }) => key === "Enter" && enter(field));
  on("focusout", "[data-do][type=text]", enter);
  on("pointerover", "*", (target) => target.closest("[data-chart]") || showTip(target.closest("[data-tip]")));
  on("focusin", ":focus-visible", (target) => showTip(target.closest("[data-tip]")));
  on("keydown", "*", (_, { key }) => key === "Escape" && showTip(null));
  for (const type of ["pointerleave", "focusout"]) page.addEventListener(type, () => showTip(null));
  error.addEventListener("click", () => (error.hidden = true));

  const resized = new ResizeObserver(() => {
    page.querySelectorAll("[data-reveal]").forEach(reveal);
    redraw();
  });
  resized.observe(page);
  model.on("change:shown", show);
  model.on("msg:custom", answered);
  model.on("comm_live_update", ended); // how ipywidgets tells of a restart
  show();
  return () => {
    clearTimeout(timer);
    resized.disconnect();
    window.removeEventListener("keydown", shareKey, true);
  };
}

export default { initialize, render };
