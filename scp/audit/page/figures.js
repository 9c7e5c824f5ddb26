
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}\u2026` : text);

function sizeChart() {
  const { sizes, budget } = project;
  const [width, height, left, bottom] = [Math.max(document.querySelector("main").clientWidth - 76, 260), 190, 44, 22];
  const [first, last] = [sizes[0].version, sizes.at(-1).version];
  const highest = Math.max(budget, ...sizes.map((size) => size.pack));
  const step = Math.ceil(highest / 3.8 / 50) * 50;
  const x = (version) => left + (width - left - 8) * (last > first ? (version - first) / (last - first) : 0.5);
  const y = (tokens) => 8 + (height - bottom - 8) * (1 - tokens / (step * 4));
  const rule = (tokens, name) => svg("line", { class: name, x1: left, x2: width, y1: y(tokens), y2: y(tokens) });
  const series = (key, tone) => svg(
    "g", { class: tone },
    svg("polyline", { class: "series", points: sizes.map((size) => `${x(size.version)},${y(size[key])}`).join(" ") }),
    sizes.map((size) => svg(
      "circle", { cx: x(size.version), cy: y(size[key]), r: 2.5 }, svg("title", {}, `v${size.version}: ${size[key]} tokens`),
    )),
  );
  const label = (text, at, down, anchor) => svg("text", { class: "minor", x: at, y: down, "text-anchor": anchor }, text);
  const chart = svg(
    "svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Tokens in the pack, by version" },
    [0, 1, 2, 3, 4].map((n) => [rule(n * step, "grid"), label(number(n * step), left - 8, y(n * step) + 4, "end")]),
    rule(budget, "series budget warning"),
    series("pinned", "info"),
    series("pack", "invariant"),
    last > first && label(`v${first}`, left, height - 4, "start"),
    label(`v${last}`, last > first ? width : x(last), height - 4, "end"),
  );
  const legend = [["invariant", "the pack"], ["info", "its part that is never cut"], ["warning", "budget"]];
  return el("div.card", chart, el("p.quiet.legend", legend.map(([tone, text]) => [el(`span.${tone}`, text), " "])));
}

// Columns of nodes ({key, name, note, text, tone, target}), with an arrow for each [from, to] pair of keys.
function graph(columns, edges) {
  const [wide, tall, across, down] = [200, 46, 244, 58];
  const places = new Map(columns.flatMap((column, n) => column.map((node, m) => [node.key, [n * across + 1, m * down + 1]])));
  const arrows = edges.filter((pair) => pair.every((key) => places.has(key))).map(([from, to]) => {
    const [[x1, y1], [x2, y2]] = [places.get(from), places.get(to)].map(([x, y]) => [x, y + tall / 2]);
    const bend = (x1 + wide + x2) / 2;
    return [
      svg("path", { class: "edge", d: `M${x1 + wide} ${y1}C${bend} ${y1} ${bend} ${y2} ${x2 - 6} ${y2}` }),
      svg("path", { class: "tip", d: `M${x2} ${y2}l-7 -4v8z` }),
    ];
  });
  const boxes = columns.flat().map((node) => {
    const [x, y] = places.get(node.key);
    return svg(
      node.target ? "a" : "g", { class: node.tone, ...(node.target && { href: `#${node.target}` }) },
      svg("title", {}, `${node.name}: ${node.text}`),
      svg("rect", { x, y, width: wide, height: tall, rx: 6 }),
      svg("text", { class: "name", x: x + 9, y: y + 18 }, clipped(node.name, 25)),
      svg("text", { class: "minor", x: x + wide - 9, y: y + 18, "text-anchor": "end" }, node.note),
      svg("text", { x: x + 9, y: y + 36 }, clipped(node.text, 27)),
    );
  });
  const size = {
    width: (columns.length - 1) * across + wide + 2,
    height: (Math.max(...columns.map((column) => column.length)) - 1) * down + tall + 2,
  };
  return el("div.row.scrolls", svg("svg", size, arrows, boxes));
}

// Decisions that supersede one another, with the invariants that rest on them: the newest family first.
function families() {
  const edges = [
    ...project.decisions.flatMap((d) => [...(d.supersedes ?? []).map((old) => [old, d.id]), [d.id, d.superseded_by]]),
    ...project.invariants.flatMap((i) => (i.retired ? [] : i.cites.filter((c) => c[0] === "D").map((c) => [c, i.id]))),
  ].filter((pair) => pair.every((id) => byId.has(id)));
  const [earlier, later] = [new Map(), new Map()];
  for (const [from, to] of edges) {
    earlier.set(to, (earlier.get(to) ?? new Set()).add(from));
    later.set(from, (later.get(from) ?? new Set()).add(to));
  }
  const seen = new Set();
  return project.decisions.flatMap(({ id }) => {
    if (seen.has(id) || !(earlier.has(id) || later.has(id))) return [];
    const members = new Set([id]);
    for (const member of members) {
      seen.add(member);
      for (const other of [...(earlier.get(member) ?? []), ...(later.get(member) ?? [])]) members.add(other);
    }
    return [{ members, earlier, later }];
  });
}

function familyGraph({ members, earlier, later }) {
  const waiting = new Map([...members].map((id) => [id, earlier.get(id)?.size ?? 0]));
  const columns = [];
  for (let column = [...members].filter((id) => !waiting.get(id)); column.length; ) {
    columns.push(column);
    const next = column.flatMap((id) => [...(later.get(id) ?? [])]);
    column = next.filter((id) => waiting.set(id, waiting.get(id) - 1).get(id) === 0);
  }
  const node = (id) => {
    const { status = "invariant", summary, text } = byId.get(id);
    return { key: id, name: id, note: status, text: summary ?? text, tone: status, target: id };
  };
  const edges = [...members].flatMap((id) => [...(later.get(id) ?? [])].map((to) => [id, to]));
  return columns.length ? graph(columns.map((column) => column.map(node)), edges) : el("div");
}

function phaseGraph() {
  const { batches, edges, problem } = project.phases;
  if (problem) return el("div.card.error", problem);
  const statuses = new Map(project.phases.statuses);
  const tones = { done: "good", blocked: "error", "in progress": "invariant" };
  const node = (name) => ({ key: name, name, text: statuses.get(name), tone: tones[statuses.get(name)] ?? "info" });
  const note = el("p.quiet", "The phases of one column can run side by side.");
  return el("div.card", note, graph(batches.map((batch) => batch.map(node)), edges));
}
