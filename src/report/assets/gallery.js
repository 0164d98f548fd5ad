// Draws the gallery from the JSON that report/gallery.cc writes. Names reach the page only as text.
"use strict";

const gallery = document.getElementById("gallery");
const data = JSON.parse(document.getElementById("gallery-data").textContent);

function add(parent, tag, attributes = {}, text = "") {
  const inSvg = tag === "svg" || parent instanceof SVGElement;
  const element = inSvg
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function percent(part, whole) {
  return whole === 0 ? "-" : `${((100 * part) / whole).toFixed(1)}%`;
}

// Returns a function that redraws the panel for a confidence.
function addPanel(parent, photo, fruits, title) {
  const figure = add(parent, "figure");
  const svg = add(figure, "svg", { viewBox: `0 0 ${photo.width} ${photo.height}` });
  add(svg, "image", { href: photo.src, width: photo.width, height: photo.height, preserveAspectRatio: "none" });
  const boxes = add(svg, "g");
  const caption = add(figure, "figcaption");
  const draw = ([x1, y1, x2, y2], kind, tip) => {
    add(add(boxes, "rect", { x: x1, y: y1, width: x2 - x1, height: y2 - y1, class: kind }), "title", {}, tip);
  };
  return (confidence) => {
    boxes.replaceChildren();
    const shown = fruits.filter((fruit) => fruit.score >= confidence);
    const found = new Set(shown.map((fruit) => fruit.label).filter((label) => label >= 0));
    for (const fruit of shown) {
      draw(fruit.box, fruit.label >= 0 ? "correct" : "false", `${data.classes[fruit.class]} ${fruit.score.toFixed(3)}`);
    }
    photo.labels.forEach((label, index) => {
      if (!found.has(index)) draw(label.box, "missed", `missed: ${data.classes[label.class]}`);
    });
    caption.textContent =
      `${title}: ${found.size} found, ${photo.labels.length - found.size} missed, ${shown.length - found.size} false`;
  };
}

function addSlider(parent, detector, panels) {
  const steps = detector.sweep.length - 1;
  const row = add(parent, "label");
  add(row, "b", {}, detector.name);
  const slider = add(row, "input", { type: "range", min: detector.lowest, max: 1, step: 1 / steps, value: detector.confidence });
  const summary = add(row, "output");
  const show = (confidence, [detections, correct]) => {
    summary.textContent =
      `confidence ${confidence.toFixed(3)}; all photos: precision ${percent(correct, detections)}, ` +
      `recall ${percent(correct, data.labels)}, ${data.labels - correct} missed, ${detections - correct} false`;
    for (const redraw of panels) redraw(confidence);
  };
  slider.addEventListener("input", () => show(slider.valueAsNumber, detector.sweep[Math.round(slider.valueAsNumber * steps)]));
  show(detector.confidence, detector.counts); // which may lie between two steps
}

const compared = data.detectors.length > 1;
const sliders = add(gallery, "div", { class: "sliders" });
const photos = add(gallery, "div", { class: compared ? "photos compared" : "photos" });
const panelsOf = data.detectors.map(() => []);
for (const photo of data.photos) {
  const card = add(photos, "div");
  if (compared) add(card, "h3", {}, photo.name);
  const panels = add(card, "div", { class: "panels" });
  data.detectors.forEach((detector, index) => {
    panelsOf[index].push(addPanel(panels, photo, photo.fruits[index], compared ? detector.name : photo.name));
  });
}
data.detectors.forEach((detector, index) => addSlider(sliders, detector, panelsOf[index]));
const keys = add(sliders, "div", { class: "note" });
for (const [kind, text] of [["correct", "found"], ["missed", "missed (dashed)"], ["false", "false detection"]]) {
  add(keys, "span", { class: `key ${kind}` }, text);
}
