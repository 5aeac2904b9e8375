// The electrode table and the chosen electrode's plots. Names only ever become text nodes.
(() => {
  "use strict";
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("explorer-data").textContent);
  const PAGE = 12;
  const COLOURS = ["#8a8a8a", "#0072b2", "#d55e00"];
  const MISSING = 255; // the other bytes span a plot's low to its high
  const state = { sort: "r", descending: true, page: 0, chosen: 0 };

  function add(parent, tag, attributes = {}, text = "") {
    const space = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
    const node = parent.appendChild(document.createElementNS(space, tag));
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.textContent = text;
    return node;
  }
  const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const short = (value) => String(Number(value.toPrecision(3)));
  const label = (fit) => `${data.fits[fit][1]} on ${data.fits[fit][0]}`;
  const shownFit = (e) => (byId("fit").value === "best" ? data.best[e] : Number(byId("fit").value));
  const fixed = (value) => value.toFixed(3);

  const columns = [
    { name: "Subject", value: (e) => data.subject[e] },
    { name: "Recording", value: (e) => data.recording[e] },
    { name: "Electrode", value: (e) => data.name[e] },
    { name: "Model", value: (e) => label(shownFit(e)) },
    { name: "r", value: (e) => data.r[shownFit(e)][e], format: fixed },
    { name: "p", value: (e) => data.p[shownFit(e)][e], format: (p) => p.toPrecision(2) },
    { name: "Significant", value: (e) => (data.significant[shownFit(e)][e] ? "yes" : "no") },
    ...data.extra.map(({ name, values, numeric }) => ({
      name,
      value: (e) => values[e],
      format: numeric ? short : undefined,
    })),
  ];
  const collator = new Intl.Collator("en", { numeric: true });

  function listed() {
    const words = byId("search").value.toLowerCase().split(/\s+/);
    const column = columns.find(({ name }) => name === state.sort);
    const keys = data.name.map((_, e) => column.value(e));
    const compare = column.format ? (a, b) => a - b : collator.compare;
    const sign = state.descending ? -1 : 1;
    return [...data.name.keys()]
      .filter((e) => !byId("only-significant").checked || data.significant[shownFit(e)][e])
      .filter((e) => {
        const names = `${data.subject[e]} ${data.recording[e]} ${data.name[e]}`.toLowerCase();
        return words.every((word) => names.includes(word));
      })
      .sort((a, b) => (keys[a] === null) - (keys[b] === null) || sign * compare(keys[a], keys[b]));
  }

  function drawTable() {
    const rows = listed();
    const first = state.page * PAGE;
    const last = Math.min(first + PAGE, rows.length);
    const body = byId("electrodes").tBodies[0];
    body.replaceChildren();
    for (const e of rows.slice(first, last)) {
      const row = add(body, "tr", { tabindex: 0, "aria-current": e === state.chosen });
      for (const { value, format } of columns) {
        const text = value(e) === null ? "n/a" : (format ?? String)(value(e));
        add(row, "td", format ? { class: "number" } : {}, text);
      }
      row.onclick = () => {
        for (const other of body.rows) other.setAttribute("aria-current", other === row);
        state.chosen = e;
        drawDetail();
      };
      row.onkeydown = (event) => event.key === "Enter" && row.click();
    }
    const order = state.descending ? "descending" : "ascending";
    for (const { name, header } of columns) header.ariaSort = name === state.sort ? order : "none";
    byId("position").textContent = rows.length
      ? `${first + 1}–${last} of ${rows.length}`
      : "No electrode matches.";
    byId("previous").disabled = first === 0;
    byId("next").disabled = last === rows.length;
  }

  // A frame with labelled ends, in an SVG of the given size; gives the frame's box.
  function axes(svg, width, height, xLabel, xEnds, yLabel, yEnds) {
    const box = { x: 75, y: 8, width: width - 85, height: height - 32 };
    const text = (x, y, anchor, words, more = {}) =>
      add(svg, "text", { x, y, "text-anchor": anchor, ...more }, words);
    add(svg, "rect", { ...box, fill: "none", stroke: "#999" });
    text(box.x, height - 8, "start", xEnds[0]);
    text(box.x + box.width / 2, height - 8, "middle", xLabel);
    text(box.x + box.width, height - 8, "end", xEnds[1]);
    text(box.x - 5, box.y + box.height, "end", yEnds[0]);
    text(box.x - 5, box.y + 10, "end", yEnds[1]);
    text(-box.y - box.height / 2, 14, "middle", yLabel, { transform: "rotate(-90)" });
    return box;
  }

  function drawTraces({ traces, excerpt }) {
    const { joins, units, fold } = data.excerpts[excerpt];
    const svg = byId("trace");
    svg.replaceChildren();
    byId("legend").replaceChildren();
    const stretch = byId("same-height").checked;
    const scaled = stretch ? traces.slice(0, 1) : traces;
    const low = Math.min(...scaled.map((trace) => trace.low));
    const high = Math.max(...scaled.map((trace) => trace.high));
    const frames = bytes(traces[0].values).length;
    const box = axes(svg, 900, 220, `Start of fold ${fold}'s test data (s)`,
      ["0", short(frames / data.rate)], `Response${units}`, [short(low), short(high)]);
    const x = (frame) => (box.x + (box.width * frame) / frames).toFixed(1);
    for (const join of joins) {
      const d = `M${x(join)} ${box.y}v${box.height}`;
      add(svg, "path", { d, stroke: "#000", "stroke-dasharray": "3 3" });
    }
    traces.forEach((trace, n) => {
      const own = (byte) => trace.low + (byte / 254) * (trace.high - trace.low);
      const share = (byte) => (stretch ? byte / 254 : (own(byte) - low) / (high - low || 1));
      let d = "";
      let pen = "M";
      bytes(trace.values).forEach((byte, frame) => {
        const y = (box.y + box.height * (1 - share(byte))).toFixed(1);
        if (byte !== MISSING) d += `${pen}${x(frame + 0.5)} ${y}`;
        pen = byte === MISSING ? "M" : "L";
      });
      const style = { fill: "none", stroke: COLOURS[n], "stroke-width": n ? 1.6 : 1 };
      add(svg, "path", { d, class: "trace", ...style });
      const name = n ? label(trace.fit) : "observed";
      add(byId("legend"), "span", { style: `border-color: ${COLOURS[n]}` }, name);
    });
  }

  function drawField({ kind, values, high }) {
    const { fit, title, lags, features, lagEnds, featureEnds, axis } = data.fields[kind];
    const canvas = Object.assign(document.createElement("canvas"), { width: lags, height: features });
    const image = new ImageData(lags, features);
    bytes(values).forEach((byte, n) => {
      const weight = byte / 127 - 1;
      const end = weight < 0 ? [33, 102, 172] : [178, 24, 43];
      const pixel = (features - 1 - (n % features)) * lags + Math.floor(n / features);
      image.data.set([...end.map((c) => 255 + (c - 255) * Math.abs(weight)), 255], 4 * pixel);
    });
    canvas.getContext("2d").putImageData(image, 0, 0);
    const figure = add(byId("fields"), "figure");
    const svg = add(figure, "svg", { viewBox: "0 0 440 230", role: "img", "aria-label": title });
    const box = axes(svg, 440, 230, "Lag (ms)", lagEnds, axis, featureEnds);
    add(svg, "image", { ...box, href: canvas.toDataURL(), preserveAspectRatio: "none" });
    add(figure, "figcaption", {}, `${title} of ${label(fit)}; full red is ${high}, and blue negative.`);
  }

  function drawScores(e) {
    const table = byId("all-scores");
    table.replaceChildren();
    const [sets, models] = [0, 1].map((part) => [...new Set(data.fits.map((fit) => fit[part]))]);
    const header = add(add(table, "thead"), "tr");
    add(header, "th");
    for (const model of models) add(header, "th", { class: "number" }, model);
    for (const set of sets) {
      const row = add(table, "tr");
      add(row, "th", {}, set);
      for (const model of models) {
        const fit = data.fits.findIndex((names) => names[0] === set && names[1] === model);
        const style = data.significant[fit]?.[e] ? "number bold" : "number";
        add(row, "td", { class: style }, fit < 0 ? "" : fixed(data.r[fit][e]));
      }
    }
  }

  function drawDetail() {
    const e = state.chosen;
    const detail = data.details[e];
    byId("chosen").textContent = `${data.recording[e]}: ${data.name[e]}`;
    drawTraces(detail);
    byId("fields").replaceChildren();
    detail.fields.forEach(drawField);
    if (!detail.fields.length) {
      add(byId("fields"), "p", {}, "No receptive field: add lagged-ridge to the models.");
    }
    drawScores(e);
  }

  function show(change) {
    Object.assign(state, { page: 0 }, change);
    drawTable();
  }
  for (const column of columns) {
    const style = column.format ? { class: "number" } : {};
    column.header = add(byId("electrodes").tHead.rows[0], "th", { scope: "col", ...style });
    add(column.header, "button", {}, column.name).onclick = () =>
      show({ sort: column.name, descending: state.sort === column.name && !state.descending });
  }
  add(byId("fit"), "option", { value: "best" }, "each electrode's best model");
  data.fits.forEach((_, fit) => add(byId("fit"), "option", { value: fit }, label(fit)));
  for (const id of ["fit", "search", "only-significant"]) byId(id).oninput = () => show();
  byId("previous").onclick = () => show({ page: state.page - 1 });
  byId("next").onclick = () => show({ page: state.page + 1 });
  byId("same-height").oninput = drawDetail;
  state.chosen = listed()[0];
  drawTable();
  drawDetail();
})();
