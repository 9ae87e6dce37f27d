// What both pages share: elements, the state in the address, and requests.
"use strict";

const byId = (id) => document.getElementById(id);

// Texts from the data only ever become text nodes and attributes' values.
function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value != null) made.setAttribute(name, value);
  }
  made.append(...present(children));
  return made;
}
const present = (children) => children.flat(Infinity).filter(Boolean);
const element = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const shape = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const soft = (...children) => element("p", {class: "soft"}, children);
const show = (id, ...children) => byId(id).replaceChildren(...present(children));

// The state is in the fragment, which no proxy logs. Every change to it is a link.
const state = () => new URLSearchParams(location.hash.slice(1));

// Each change is a value, a list of values, or null for none.
function address(changes) {
  const changed = state();
  for (const [name, values] of Object.entries(changes)) {
    changed.delete(name);
    for (const value of [values ?? []].flat()) changed.append(name, value);
  }
  return `#${changed}`;
}

class Locked extends Error {}

async function send(route, options) {
  let response;
  try {
    // The page's own address may hold a name and a password, which fetch refuses.
    const url = new URL(route, location.origin + location.pathname);
    response = await fetch(url, {signal: AbortSignal.timeout(60_000), ...options});
  } catch {
    throw new Error("The server does not answer. Check that cfsql serve is running.");
  }
  if (response.status === 401) throw new Locked();
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  throw new Error(answer?.detail ?? `The server does not answer (error ${response.status}). Check that cfsql serve is running.`);
}

const ask = (route, parameters = []) => send(`console/${route}?${new URLSearchParams(parameters)}`);

// Shows what `load` gives, or its failure, unless a later call has begun meanwhile.
function latestOnly(load, display) {
  let calls = 0;
  return async (...given) => {
    const call = ++calls;
    try {
      const answer = await load(...given);
      if (call === calls) display(answer, ...given);
    } catch (error) {
      if (call === calls) report(error);
    }
  };
}

const whole = (number) => number.toLocaleString("en");
const decimal = (number, digits = 1) =>
  number.toLocaleString("en", {minimumFractionDigits: digits, maximumFractionDigits: digits});
const onDay = (time) => new Date(time).toLocaleDateString("en-GB", {dateStyle: "medium"});
const atTime = (time) => new Date(time).toLocaleString("en-GB", {dateStyle: "medium", timeStyle: "short"});

function ago(time) {
  const minutes = (Date.now() - new Date(time)) / 60_000;
  if (minutes < 1) return "just now";
  const [unit, size] = minutes < 60 ? ["minute", 1] : minutes < 48 * 60 ? ["hour", 60] : ["day", 1440];
  return new Intl.RelativeTimeFormat("en").format(-Math.floor(minutes / size), unit);
}
