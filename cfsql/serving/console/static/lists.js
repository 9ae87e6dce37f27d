// The page of lists: search, whose lists they are, every placement, and "why not".

const PURPOSES = {
  "for-you": "For you",
  "buy-again": "Buy again",
  "bought-together": "Bought together",
  "similar": "Similar products",
  "trending": "What is selling now",
  "reorder": "The order of search results",
};
const FOR_PRODUCTS = ["bought-together", "similar"];
const DEEDS = {sale: "bought", undo: "returned", refusal: "refused", look: "looked at", choice: "chose"};
const LONGEST_VISIT = 100;

const nameOf = (product) => product.title ?? product.item_id;
const isFilter = (name) => name.startsWith("filter.");
const others = (name, value) => state().getAll(name).filter((one) => one !== value);

// A link to other lists, which start again at their first page.
const link = (changes, attributes, ...children) =>
  element("a", {href: address({more: null, ...changes}), ...attributes}, children);

function addLink(product, text) {
  const item = [...others("item", product.item_id), product.item_id].slice(-LONGEST_VISIT);
  const label = `Add to the visit: ${nameOf(product)}`;
  return link({item, product: null}, {class: text ? "button" : "add", "aria-label": label, title: label}, text ?? "+");
}

const whyLink = (product, attributes = {}) =>
  link({why: product.item_id, product: others("product", product.item_id)},
    {"aria-label": `Why not? ${nameOf(product)}`, ...attributes}, "Why not?");

const chip = (text, changes) =>
  link(changes, {class: "chip", "aria-label": `Remove ${text}`}, element("bdi", {}, text));

function picture(product) {
  if (!/^(https?:\/\/|data:image\/)/i.test(product.picture ?? "")) return null;
  const image = element("img", {alt: "", loading: "lazy", src: product.picture, error: () => image.remove()});
  return image;
}

function productRow(product, ...details) {
  return element("li", {class: product.item_id === state().get("why") ? "asked" : null},
    product.rank && element("span", {class: "rank"}, product.rank),
    picture(product),
    element("div", {},
      link({product: product.item_id}, {class: "title", dir: "auto"}, nameOf(product)),
      element("span", {class: "soft detail"}, details)),
    addLink(product));
}

let lastFound = null;

function showFound(found = lastFound) {
  if (!(lastFound = found)) return;
  const text = byId("search").value.trim();
  const customer = (id) => link({user: id}, {class: "pill", "aria-current": id === state().get("user") ? "true" : null}, id);
  show("found",
    found.customers.length > 0 && [
      soft(text ? "Customers" : "Or start with one of these customers:"),
      element("div", {class: "pills"}, found.customers.map(customer))],
    found.products.length > 0 && element("ul", {class: "products"}, found.products.map((product) =>
      productRow(product, element("bdi", {}, product.item_id), product.is_sold_out && " · sold out", " · ", whyLink(product)))));
  const isFruitless = text && !found.matches && !found.customers.length;
  const isCut = found.matches > found.products.length;
  show("found-count",
    isFruitless && `No product or customer matches “${text}”. Try fewer words.`,
    isCut && `These are ${found.products.length} of ${whole(found.matches)} products. Add a word to see others.`);
}

const search = latestOnly(() => ask("search", {text: byId("search").value}), (found) => showFound(found));

const suggestValues = latestOnly(
  () => ask("values", {text: byId("column").value}),
  (values) => show("values", values.map((value) => element("option", {value}))));

function addFilter(event) {
  event.preventDefault();
  const name = `filter.${byId("column").value}`, value = byId("value").value.trim();
  byId("value").value = "";
  if (value) location.hash = address({more: null, [name]: [...others(name, value), value]});
}

// What the site would ask this placement on the page that is being looked at, if anything.
function questionFor(placement, asked) {
  const question = new URLSearchParams([...asked, ["placement", placement.name]]);
  const product = question.get("product"), visit = question.getAll("item");
  if (placement.purpose === "similar" && !product && visit.length) question.set("product", visit.at(-1));
  if (placement.purpose && !FOR_PRODUCTS.includes(placement.purpose) && product) {
    question.delete("product");
    question.delete("item");
    for (const one of [...visit, product].slice(-LONGEST_VISIT)) question.append("item", one);
  }
  return FOR_PRODUCTS.includes(placement.purpose) && !product && !visit.length ? null : question;
}

async function loadPlacement(placement, asked, pageCount) {
  const question = questionFor(placement, asked);
  if (!question) return {...placement, isIdle: true};
  const list = await ask("list", question);
  question.delete("why");
  for (let page = 1; page < pageCount && list.next; page++) {
    question.set("after", list.next);
    const {items, next} = await ask("list", question);
    Object.assign(list, {items: [...list.items, ...items], next});
  }
  return {...placement, ...list};
}

async function loadLists(now) {
  const asked = [...now].filter(([name]) => ["user", "item", "product", "why"].includes(name) || isFilter(name));
  const setting = await ask("setting", asked);
  const pageCount = (name) => 1 + now.getAll("more").filter((one) => one === name).length;
  const placements = await Promise.all(setting.placements.map((one) => loadPlacement(one, asked, pageCount(one.name))));
  return {...setting, placements};
}

function whyEmpty(placement, now) {
  if ([...now.keys()].some(isFilter)) return "Nothing here meets the filter. Remove it to see this list.";
  if (placement.purpose === "buy-again") {
    return now.get("user") ? "This customer has bought nothing that can be offered again." : "Choose a customer to see this list.";
  }
  return "This list is empty. Find a product that you expect here, and ask “Why not?”.";
}

function placementCard(placement, now) {
  const label = `Next page of ${placement.name}`;
  const nextPage = address({more: [...now.getAll("more"), placement.name]});
  return element("section", {class: "card placement", "aria-label": `Placement ${placement.name}`},
    element("h2", {}, placement.name, " ",
      element("span", {class: "soft", title: placement.model}, PURPOSES[placement.purpose] ?? placement.model)),
    placement.note && element("p", {class: "note"}, placement.note),
    placement.why && element("div", {class: "why"}, placement.why.map((one) => element("p", {}, one.sentence))),
    placement.items.length
      ? element("ol", {class: "products"}, placement.items.map((item) => productRow(item, item.reason)))
      : soft(whyEmpty(placement, now)),
    placement.next && element("a", {class: "button", href: nextPage, "aria-label": label}, "Next page"));
}

function productCard(product) {
  const facts = [["id", product.item_id], ...product.attributes].map(([name, value]) => `${name}: ${value}`);
  return element("div", {class: "card product"},
    picture(product),
    soft([...facts, ...(product.is_sold_out ? ["sold out"] : [])].join(" · ")),
    element("div", {class: "row"},
      addLink(product, "Add to the visit"), whyLink(product, {class: "button"}),
      link({product: null}, {class: "button"}, "Leave this page")));
}

function showSubject({visit, product, why}, now) {
  const user = now.get("user"), whom = user ? ["customer ", element("bdi", {}, user)] : "a stranger";
  show("heading", product ? [element("bdi", {}, nameOf(product)), ", as ", whom, " sees its page"] : ["What ", whom, " sees"]);
  const line = (label, chips) => chips.length > 0 && element("div", {class: "pills"}, element("span", {class: "soft"}, label), chips);
  show("subject",
    product && productCard(product),
    line("Customer", user ? [chip(user, {user: null})] : []),
    line("This visit", visit.map((one) => chip(nameOf(one), {item: others("item", one.item_id)}))),
    line("Filters", [...now].filter(([name]) => isFilter(name)).map(([name, value]) =>
      chip(`${name.slice("filter.".length)}: ${value}`, {[name]: others(name, value)}))),
    line("Why not", why ? [chip(nameOf(why), {why: null})] : []),
    !visit.length && !product && soft("Press + to add a product to a visit, or its name to open its page. Search for one to ask why it is missing."));
}

function showHistory(history, user) {
  // A purchase with a negative quantity has the kind of a sale, and the meaning of a return.
  const kind = (one) => one.kind && one.meaning === "undo" ? `taken back (${one.kind})` : one.kind;
  const deed = (one) => [kind(one) ?? DEEDS[one.meaning], one.time && `, ${onDay(one.time)}`];
  show("history", user && [
    element("h2", {}, "Their history ", element("span", {class: "soft"}, "The latest first")),
    history.length
      ? element("ul", {class: "products"}, history.map((one) => productRow(one, deed(one))))
      : soft("Nothing is known of this customer, so they see what a stranger sees. Check the id.")]);
}

function showLists(lists, now) {
  const idle = lists.placements.filter((one) => one.isIdle).map((one) => `“${one.name}”`);
  const goFirst = (one) => Boolean(now.get("product")) && FOR_PRODUCTS.includes(one.purpose);
  const shown = lists.placements.filter((one) => !one.isIdle).sort((a, b) => goFirst(b) - goFirst(a));
  showSubject(lists, now);
  show("placements", shown.map((one) => placementCard(one, now)));
  show("idle", idle.length > 0 &&
    `To see ${new Intl.ListFormat("en-GB").format(idle)}, open a product's page or add one to the visit.`);
  showHistory(lists.history, now.get("user"));
  showFound();
  const chosen = byId("column").value;
  show("column", lists.columns.map((name) => element("option", {value: name, selected: name === chosen ? "" : null}, name)));
  byId("filters").hidden = !lists.columns.length;
}
