"use strict";
// The project's text only ever becomes text nodes: nothing here parses HTML.
const data = JSON.parse(document.getElementById("data").textContent);
const project = data.project;
const byId = new Map([...(project?.decisions ?? []), ...(project?.invariants ?? [])].map((item) => [item.id, item]));
const number = (value) => value.toLocaleString("en");

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  return filled(document.createElement(tag), classes.length ? { class: classes.join(" ") } : {}, children);
}

const link = (target, ...children) => filled(document.createElement("a"), { href: `#${target}` }, children);
const badge = (kind, text = kind) => el(`span.badge.${kind}`, text);
const quiet = (...parts) => el("span.quiet", parts.filter(Boolean).map((part, n) => [n ? " \u00b7 " : "", part]));
const versionLink = (version) => link(`v${version}`, `v${version}`);

function linked(text) {
  return text.split(/\b([DI]\d+)\b/).map((part, n) => (n % 2 && byId.has(part) ? link(part, part) : part));
}

const coded = (text) => text.split(/`([^`]+)`/).map((part, n) => (n % 2 ? el("code", part) : part));

// A long list is built a page at a time, so that 10,000 versions open at once.
function paged(items, show, size = 50, tag = "div") {
  const list = el(tag);
  const more = el("button.more");
  let shown = 0;
  more.onclick = () => {
    const page = items.slice(shown, shown + Math.max(size, shown));
    list.append(...page.map((item) => show(item)));
    shown += page.length;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    more.hidden = shown >= items.length;
  };
  more.onclick();
  return [list, more];
}

function folded(summary, body, open) {
  const details = el("details.card", el("summary", summary));
  details.open = Boolean(open);
  details.append(...[body].flat(Infinity).filter(Boolean));
  return details;
}

function diff({ before, after }) {
  return [before && el("div.diff.before", linked(before)), after && el("div.diff.after", linked(after))];
}

function findingRow(finding) {
  const place = finding.file && finding.file + (finding.line ? `:${finding.line}` : "");
  return el(
    "div.row",
    el("p", linked(finding.message)),
    finding.before ? diff(finding) : finding.after && el("div.diff", linked(finding.after)),
    finding.accepted ? el("p", el("b", "Accepted: "), finding.accepted) : finding.fix && el("p.quiet", coded(finding.fix)),
    quiet(place, link(finding.id, finding.id)),
  );
}

function findingGroups(findings, open) {
  const groups = new Map();
  for (const finding of findings) {
    const key = `${finding.severity} ${finding.code}`;
    groups.has(key) ? groups.get(key).push(finding) : groups.set(key, [finding]);
  }
  return [...groups.values()].map((group) => {
    const { severity, code } = group[0];
    const summary = [badge(severity), " ", el("b", code), " ", quiet(number(group.length)), el("p.gist", group[0].message)];
    return folded(summary, paged(group, findingRow, 5), open ?? severity !== "info");
  });
}

function versionCard(entry, open) {
  const count = entry.changes.length + (entry.more ?? 0);
  const summary = [
    el("b", entry.refusal ? "Refusal" : versionLink(entry.version)), " ",
    quiet(entry.date, entry.author, entry.via), " ",
    entry.approval && badge("good", "approved"),
    el("p", linked(entry.summary), count > 1 && [" ", quiet(`and ${number(count - 1)} more`)]),
  ];
  const body = [
    entry.changes.map((change) => el("div.row", quiet(change.place, change.kind), diff(change))),
    entry.more && el("p.quiet", `${number(entry.more)} more: scp diff ${entry.version - 1} ${entry.version}`),
    entry.notes && [el("h4", "Notes from the author"), el("ul", entry.notes.map((note) => el("li", linked(note))))],
    entry.approval && el("p.quiet", entry.approval),
    !count && el("p.quiet", `scp show --at ${entry.version} prints the state as it was.`),
  ];
  return folded(summary, body, open);
}

function invariantCard(invariant) {
  const breaches = data.findings.filter((f) => f.severity !== "info" && f.path === `/invariants/${invariant.id}`);
  const standing = invariant.retired ? badge("retired")
    : breaches.length ? badge(breaches[0].severity, breaches[0].code.replaceAll("_", " "))
    : invariant.checks.length ? badge("good", "checked") : badge("info", "no check");
  const events = [...invariant.history].reverse().map((event) => el(
    "div.row",
    quiet(versionLink(event.version), event.date, `${event.kind} by ${event.author}`, event.approval),
    diff(event),
    event.reason && el("p", linked(`${event.decision}: ${event.reason}`)),
  ));
  return el(
    "div.card",
    el("div.head", el("h3", link(invariant.id, invariant.id), " ", linked(invariant.text)), standing),
    invariant.checks.map((check) => el("p", el("code", check))),
    paged(breaches, findingRow, 3),
    el("h4", "History"),
    paged(events, (row) => row, 5),
  );
}

function decisionCard(decision, open) {
  const citing = project.invariants.filter((item) => !item.retired && item.cites.includes(decision.id));
  const ties = [
    ["Supersedes", decision.supersedes?.join(", ")],
    ["Superseded by", decision.superseded_by],
    ["Cited by", citing.map((item) => item.id).join(", ")],
  ];
  const summary = [el("b", link(decision.id, decision.id)), " ", decision.summary, " ", badge(decision.status)];
  const facts = [...decision.fields, ...ties].filter(([, text]) => text);
  const body = [
    el("p", quiet(decision.date, ["recorded in ", versionLink(decision.version)])),
    facts.map(([label, text]) => el("p", el("b", `${label}: `), linked(text))),
  ];
  return folded(summary, body, open);
}
