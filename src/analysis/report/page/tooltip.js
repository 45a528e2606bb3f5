// The one box that shows a chart's values, and the voice that says them.

const tooltip = {
  box: make("div", "tooltip"),
  voice: make("div", "unseen"),
  owner: null,

  // A reading has a `title`, and `rows` of a `name`, a `value` and perhaps a `tone`.
  show(owner, { title, rows }, x, y) {
    const line = ({ name, value, tone }) => make("div", "", legendEntry(name, tone), make("b", "", value));
    this.owner = owner;
    this.box.replaceChildren(make("small", "", title), ...rows.map(line));
    this.box.hidden = false;
    const { offsetWidth: width, offsetHeight: height } = this.box;
    const { clientWidth, clientHeight } = document.documentElement;
    const gap = 14;
    // Above, where a finger does not cover it.
    const top = y - gap - height > 0 ? y - gap - height : y + gap;
    const left = x + gap + width < clientWidth ? x + gap : x - gap - width;
    this.box.style.left = `${clamp(left, 4, clientWidth - width - 4)}px`;
    this.box.style.top = `${clamp(top, 4, clientHeight - height - 4)}px`;
  },

  say({ title, rows }) {
    this.voice.textContent = `${rows.map(({ name, value }) => `${name} ${value}`).join(", ")}. ${title}`;
  },
};

// `tone` is the name of a colour in style.css, and `shape` a class of charts.css.
function legendEntry(name, tone, shape = "") {
  if (!tone) return make("span", "", name);
  const swatch = make("i", `swatch ${shape}`);
  swatch.style.color = `var(--${tone})`;
  return make("span", "", swatch, name);
}

tooltip.box.hidden = true;
tooltip.voice.ariaLive = "polite";
document.body.append(tooltip.box, tooltip.voice);
