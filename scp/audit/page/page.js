
const views = new Map(Object.entries({ overview, findings, ...(project && { pack, timeline, invariants, decisions }) }));
const [main, nav, search] = ["main", "nav", "#search"].map((name) => document.querySelector(name));

function show() {
  const [name, query] = [location.hash.slice(1), search.value.trim()];
  const [section, content] = query ? [null, results(query)]
    : views.has(name) ? [name, views.get(name)()]
    : single(name) ?? ["overview", overview()];
  main.replaceChildren();
  filled(main, {}, [content]);
  for (const tab of nav.children) {
    tab.hash === `#${section}` ? tab.setAttribute("aria-current", "page") : tab.removeAttribute("aria-current");
  }
}

document.title = `${data.name}: audit`;
document.querySelector("h1").textContent = data.name;
document.querySelector("#stamp").textContent =
  `Audit of ${data.date}${project ? ` \u00b7 v${data.version}, updated ${project.updated}` : ""}`;
nav.append(...[...views.keys()].map((name) => link(name, name[0].toUpperCase() + name.slice(1))));

function leaveSearch() {
  search.value = "";
  show();
  scrollTo(0, 0);
}

search.oninput = show;
addEventListener("hashchange", leaveSearch);
// A link to the place that is already in the address changes no hash.
addEventListener("click", ({ target }) => target.closest("a")?.getAttribute("href") === location.hash && leaveSearch());
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.focus();
});
document.querySelector("#theme").onclick = () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
};
show();
