// Shows the page that the address names, and asks for the token when the server wants it.

const isStatus = (now) => now.get("page") === "status";

function showOnly(page) {
  for (const id of ["sign-in", "lists-page", "status-page"]) byId(id).hidden = id !== page;
}

function report(error) {
  document.body.classList.remove("loading");
  if (error instanceof Locked) {
    showOnly("sign-in");
    byId("token").focus();
  } else {
    show("problem", element("p", {}, error.message),
      element("button", {click: start}, "Try again"), " ", element("a", {class: "button", href: "#"}, "Start afresh"));
  }
}

// A page is built anew, so the keyboard's place goes to the same link in it, or else to the heading.
function keepingFocus(rebuild) {
  const before = document.activeElement;
  const key = (one) => `${one.closest("section")?.ariaLabel} ${one.ariaLabel ?? one.className + one.textContent}`;
  const wanted = before.matches("main a") && key(before), opensPage = before.matches(".title");
  rebuild();
  if (!wanted || before.isConnected) return;
  const same = !opensPage && [...document.querySelectorAll("main a")].find((one) => key(one) === wanted);
  if (same) same.focus({preventScroll: true});
  else byId("heading").focus({preventScroll: !opensPage});
}

const load = latestOnly(
  (now) => isStatus(now) ? ask("status") : loadLists(now),
  (answer, now) => {
    document.body.classList.remove("loading");
    show("problem");
    show("published", `The lists were published ${ago(answer.published_at)}.`);
    showOnly(isStatus(now) ? "status-page" : "lists-page");
    keepingFocus(() => (isStatus(now) ? showStatus : showLists)(answer, now));
  });

function follow() {
  const now = state();
  for (const [id, page] of [["to-lists", null], ["to-status", "status"]]) {
    byId(id).href = address({page});
    byId(id).ariaCurrent = isStatus(now) === Boolean(page) ? "page" : null;
  }
  if (byId("search").value !== (now.get("q") ?? "") || !lastFound) {
    byId("search").value = now.get("q") ?? "";
    search();
  }
  document.body.classList.add("loading");
  load(now);
}

function start() {
  lastFound = null;
  follow();
}

async function signIn(event) {
  event.preventDefault();
  // A header carries bytes, so the token goes as those of UTF-8.
  const token = String.fromCharCode(...new TextEncoder().encode(byId("token").value.trim()));
  try {
    await send("session", {method: "POST", headers: {Authorization: `Bearer ${token}`}});
    byId("token").value = "";
    start();
  } catch (error) {
    show("problem", element("p", {}, error instanceof Locked ? "That token is wrong. Copy it again from CFSQL_TOKEN." : error.message));
    byId("token").select();
  }
}

let typing;
byId("search").addEventListener("input", () => {
  history.replaceState(null, "", address({q: byId("search").value || null}));
  clearTimeout(typing);
  typing = setTimeout(search, 120);
});
byId("sign-in").addEventListener("submit", signIn);
byId("filter").addEventListener("submit", addFilter);
byId("filters").addEventListener("toggle", () => suggestValues());
byId("column").addEventListener("change", () => suggestValues());
addEventListener("hashchange", follow);

if ("locked" in document.body.dataset) report(new Locked());
else start();
