"use strict";
// All text enters the page through text nodes, so nothing in a name or a log can become markup.

const PAGE = 200;
const LANES = 150;
const data = (id) => JSON.parse(document.getElementById(id).textContent);

function make(tag, attributes, ...children) {
  const element = Object.assign(document.createElement(tag), attributes);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

function time(seconds) {
  if (seconds < 60) return `${seconds.toFixed(seconds < 10 ? 2 : 0)}s`;
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)}m ${whole % 60}s`;
}

function table(header, rows, className = "") {
  const head = make("tr", {}, header.map((text) => make("th", {}, text)));
  return make("table", { className }, head, rows.map((row) => (Array.isArray(row) ? make("tr", {}, row.map((cell) => make("td", {}, cell))) : row)));
}

function list(heading, items) {
  return items?.length ? [make("h2", {}, heading), make("ul", {}, items.map((item) => make("li", {}, item)))] : [];
}

function grid([corner, { columns, rows }]) {
  const link = (cell) =>
    cell.status ? make("a", { href: `#s${cell.scenario}`, className: cell.text === "pinned" ? "pinned" : cell.status }, cell.text) : "";
  return rows.length > 0 && table([corner, ...columns], rows.map(([name, cells]) => [name, ...cells.map(link)]), "grid");
}

// Waiting can take a thousand times longer than working, so each gap between events counts for at most a
// few percent of the width. The axis shows the true times.
function scale(scenario) {
  const { verdict, calls, starts } = scenario;
  const ends = verdict.steps.map((step, index) => (starts[index] ?? 0) + step.duration_s);
  const times = [...new Set([0, verdict.duration_s, ...ends, ...calls.map((call) => call.start)])].sort((a, b) => a - b);
  const gaps = times.slice(1).map((at, index) => at - times[index]);
  const longest = 30 * ([...gaps].sort((a, b) => a - b)[gaps.length >> 1] || 1);
  const places = [0];
  gaps.forEach((gap) => places.push(places.at(-1) + Math.min(gap, longest)));
  const convert = (from, to, value) => {
    let [low, high] = [0, from.length - 1];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      from[middle] <= value ? (low = middle) : (high = middle);
    }
    return to[low] + (to[high] - to[low]) * Math.min(1, (value - from[low]) / (from[high] - from[low] || 1));
  };
  const width = places.at(-1) || 1;
  return { percent: (at) => (100 * convert(times, places, at)) / width, timeAt: (share) => convert(places, times, share * width) };
}

function timeline(scenario, index) {
  const { verdict, calls, starts, marks, findings } = scenario;
  const { percent, timeAt } = scale(scenario);
  const lane = (label, bars, className = "lane") => make("div", { className }, make("span", { title: label }, label), make("div", { className: "track" }, bars));
  const bar = (start, end, className, title, call, text) => {
    const element = make(call ? "a" : "div", { className, title, ...(call && { href: `#s${index}-c${call}` }) }, text);
    const left = percent(start);
    Object.assign(element.style, { left: `${left}%`, width: `${(end === null ? 100 : percent(end)) - left}%` });
    return element;
  };
  const stepBar = (step, number) => {
    const isBad = findings.some((finding) => finding.fails && finding.step === number + 1 && finding.kind !== "leak");
    const title = `${number + 1} ${step.do}: ${step.outcome} after ${time(step.duration_s)}`;
    return starts[number] !== null && bar(starts[number], starts[number] + step.duration_s, isBad ? "step bad" : "step", title, null, step.do);
  };
  const callBar = (className) => (call) => bar(call.start, call.end, className, `${call.action} ${call.fault ?? ""}`, call.number);
  // A track is about a thousand pixels wide, so more ticks than that would show nothing more.
  const thin = (all) => [...new Map(all.map((call) => [Math.round(percent(call.start) * 5), call])).values()];
  const leaked = new Set(findings.filter((finding) => finding.kind === "leak").map((finding) => finding.id));
  const resources = scenario.resources.filter((resource, position) => position < LANES || leaked.has(resource.id)).slice(0, 2 * LANES);
  const resourceLane = ({ id, type, address, start, end, call }) => {
    const [className, fate] = leaked.has(id) ? ["leak", "leaked"] : end === null ? ["swept", "not deleted by the tool"] : ["", `deleted at ${time(end)}`];
    return lane(address ?? `${type} ${id.split("/").at(-1)}`, bar(start, leaked.has(id) ? null : end, className, `${id}: ${fate}`, call));
  };
  return [
    lane("", [0, 0.25, 0.5, 0.75, 1].map((share) => make("span", {}, time(timeAt(share)))), "lane axis"),
    lane("steps", verdict.steps.map(stepBar)),
    lane("calls", [thin(calls.filter((call) => !call.write)).map(callBar("read")), thin(calls.filter((call) => call.write)).map(callBar(""))].flat()),
    lane("faults, signals and retries", [
      ...thin(calls.filter((call) => call.fault)).map(callBar("fault")),
      ...marks.map((mark) => bar(mark.at, mark.at, mark.kind, mark.text)),
    ]),
    ...resources.map(resourceLane),
    scenario.resources.length > resources.length && make("p", { className: "faint" }, `and ${scenario.resources.length - resources.length} more resources`),
  ];
}

// Shows one page at a time, so that the number of calls does not matter.
function callList(calls) {
  const [search, place] = [make("input", { type: "search", placeholder: "filter calls" }), make("div", {})];
  const outcome = (call) => [call.made.join(" "), call.error, call.fault && `fault: ${call.fault}`, call.signal && `signal: ${call.signal}`].filter(Boolean).join("; ");
  function show(first, chosen) {
    const wanted = search.value.toLowerCase();
    const matching = wanted ? calls.filter((call) => `${call.action} ${call.params} ${outcome(call)}`.toLowerCase().includes(wanted)) : calls;
    const row = (call) => {
      const action = `${call.action}${call.times > 1 ? ` ×${call.times}` : ""}${call.harness ? " (harness)" : ""}`;
      const cells = [call.number, time(call.start), call.step, action, call.params].map((text) => make("td", {}, text));
      const className = `${call.write ? "write" : ""} ${call.number === chosen ? "chosen" : ""}`;
      return make("tr", { className }, cells, make("td", { className: call.fault || call.signal ? "failed" : "" }, outcome(call)));
    };
    const turn = (text, to) => make("button", { disabled: to < 0 || to >= matching.length, onclick: () => show(to) }, text);
    const pages = matching.length > PAGE && make("p", {}, turn("earlier", first - PAGE), ` ${first + 1} to ${Math.min(first + PAGE, matching.length)} of ${matching.length} `, turn("later", first + PAGE));
    place.replaceChildren(make("div", {}, pages, table(["#", "at", "step", "call", "parameters", "result"], matching.slice(first, first + PAGE).map(row), "calls")));
  }
  search.oninput = () => show(0);
  show(0);
  function choose(number) {
    const position = calls.findIndex((call) => call.number === number);
    search.value = "";
    show(Math.max(0, position - (position % PAGE)), number);
    return calls[position];
  }
  return { element: make("details", {}, make("summary", {}, `${calls.reduce((sum, call) => sum + call.times, 0)} calls, with polling folded`), search, place), choose };
}

function draw(index) {
  const scenario = data(`data-${index}`);
  const { verdict } = scenario;
  const finding = ({ text, fails, call, nested }) =>
    make("li", { className: `${fails ? "failed" : "pinned"} ${nested ? "nested" : ""}` }, text, " ", call && make("a", { href: `#s${index}-c${call}` }, "show the call and the log"));
  const facts = [["swept", verdict.swept], ["remaining", verdict.remaining], ["kept", verdict.kept], ["not tracked", verdict.untracked], ["pending in the tool's state", verdict.steps.flatMap((step) => step.pending ?? [])]];
  const stepRow = (step, number) => [`${number + 1} ${step.do}${step.added ? " (added)" : ""}`, step.outcome, step.attempts, time(step.duration_s), step.calls, step.faults_fired];
  const calls = callList(scenario.calls);
  const logs = scenario.logs.map((log, number) => make("details", { hidden: !log }, make("summary", {}, `Log of step ${number + 1}`), make("pre", {}, log)));
  const focus = make("div", { className: "focus" });
  const element = make("div", {},
    make("p", { className: "faint" }, scenario.timing, ". Replay: ", make("code", {}, verdict.replay)),
    verdict.reason && make("pre", {}, verdict.reason),
    make("ul", {}, scenario.findings.map(finding), facts.filter(([, ids]) => ids?.length).map(([what, ids]) => make("li", {}, `${what}: ${ids.join(", ")}`))),
    verdict.steps.length > 0 && [make("h3", {}, "Timeline (long waits are shortened)"), ...timeline(scenario, index), focus,
      table(["step", "outcome", "attempts", "took", "calls", "faults"], verdict.steps.map(stepRow)), calls.element],
    logs);
  function showCall(number) {
    const call = calls.choose(number);
    if (!call) return;
    const facts = [call.params, call.made.length > 0 && `made ${call.made.join(", ")}`, call.error, call.fault && `hit by ${call.fault}`, call.signal && `signal: ${call.signal}`];
    focus.replaceChildren(make("h3", {}, `Call ${call.number}, at ${time(call.start)}`), make("pre", {}, [call.action, ...facts].filter(Boolean).join("\n")),
      make("h3", {}, `The tool's log in step ${call.step}`), make("pre", {}, scenario.logs[call.step - 1] || "The tool printed nothing."));
    focus.scrollIntoView({ block: "nearest" });
  }
  return { element, showCall };
}

function subject(own, position) {
  const place = own.file ? `${own.file}:${own.line}` : "";
  const name = own.address ?? (own.candidates ? `one of ${own.candidates.join(", ")}` : own.type ?? "the run");
  const fate = (call) => [call.fault && `hit by ${call.fault}`, call.signal && `the tool gets ${call.signal}`, call.made.length > 0 && `makes ${call.made.join(", ")}`, call.error].filter(Boolean).join("; ");
  const told = (call) => make("li", {}, make("a", { href: `#s${own.scenario}-c${call.number}` }, call.action), call.times > 1 && ` ×${call.times}`, ` in step ${call.step}: ${fate(call) || "succeeds"}`);
  const { commands, verified } = own.remedy;
  return make("details", { open: position === 0 },
    make("summary", {}, make("code", {}, name), " ", make("span", { className: "faint" }, place), own.monthly_usd && make("b", {}, ` about $${own.monthly_usd.toFixed(2)} a month`)),
    own.excerpt && make("pre", {}, own.excerpt.split("\n").map((line, offset) => `${String(own.line + offset).padStart(4)}  ${line}`).join("\n")),
    own.story?.length > 0 ? make("ol", {}, own.story.map(told)) : make("p", {}, own.message),
    commands.length > 0 && [make("p", { className: verified ? "passed" : "faint" }, verified ? "This recovery was tried, and it works:" : "To recover (not tried):"), make("pre", {}, commands.join("\n"))],
    make("p", { className: "faint" }, make("a", { href: `#s${own.scenario}` }, "The whole scenario"), own.found && ["; replay ", make("code", {}, own.found)]));
}

function card({ title, code, blame, harm, silent, accepted, resources }, position) {
  const harms = { billed: "costs money", stuck: "blocks the next run", leak: "leaves something behind" };
  const facts = [code, `blame: ${blame}`, harms[harm], silent && "silent", accepted && "accepted"].filter(Boolean);
  return make("section", { className: `card ${accepted ? "accepted" : harm}` },
    make("h2", {}, `${position + 1}. ${title}`),
    make("p", { className: "facts" }, facts.map((fact) => make("span", {}, fact))),
    make("p", {}, make("b", {}, "What to do. "), resources[0].remedy.text),
    resources.map(subject));
}

const run = data("run");
const drawn = new Map();
const sections = run.scenarios.map(({ title, status }, index) =>
  make("details", { className: "scenario", id: `s${index}`, ontoggle: (event) => event.target.open && open(index) },
    make("summary", {}, make("b", { className: status }, status), " ", title)));

function open(index) {
  if (!drawn.has(index)) {
    drawn.set(index, draw(index));
    sections[index].append(drawn.get(index).element);
  }
  sections[index].open = true;
  return drawn.get(index);
}

function followLink() {
  const [, index, call] = location.hash.match(/^#s(\d+)(?:-c(\d+))?$/) ?? [];
  if (!sections[index]) return;
  const scenario = open(Number(index));
  call ? scenario.showCall(Number(call)) : sections[index].scrollIntoView();
}

const [verdictClass, verdictText] = { 0: ["passed", "Passed"], 1: ["failed", "Failed"] }[run.exit] ?? ["error", "Could not tell, or resources may remain"];
document.querySelector("main").append(make("div", {},
  make("h1", { className: verdictClass }, verdictText),
  make("p", { className: "faint" }, run.headline, run.untried > 0 && `; the budget left ${run.untried} trials untried`),
  list("Problems with the run", run.problems),
  run.cards.map(card),
  list("Accepted, and no longer found", run.stale),
  run.caveats.flatMap(({ heading, items }) => list(heading, items)),
  run.grids.map(grid),
  run.repeats[1].length > 0 && table(...run.repeats),
  list("Causes", run.causes.map((cause) => `${cause.outcome}${cause.accepted ? " (accepted)" : ""} [${cause.driver}]: ${cause.explanation} ${cause.error ? `The tool said: ${cause.error} ` : ""}${cause.found ?? "(not confirmed)"}`)),
  list("New since the baseline", run.baseline?.new),
  list("Fixed since the baseline", run.baseline?.fixed),
  list("Slower than the baseline", run.baseline?.slower),
  make("h2", {}, "Scenarios"),
  sections));
addEventListener("hashchange", followLink);
const firstBad = run.scenarios.findIndex(({ status }) => status === "failed" || status === "error");
if (firstBad >= 0) open(firstBad);
followLink();
