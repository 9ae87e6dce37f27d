// One visit to a shop, as its back end would make it. It needs Node 18, and no package.
//   CFSQL_TOKEN=… node docs/client.mjs http://localhost:8000/ C01
const [server, customer] = process.argv.slice(2);

async function call(method, path, body) {
  const response = await fetch(new URL(path, server), {
    method,
    headers: {Authorization: `Bearer ${process.env.CFSQL_TOKEN}`},
    body: body && JSON.stringify(body),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(`${response.status}: ${answer.detail}`);
  return answer;
}

const get = (path, parameters) => call("GET", `${path}?${new URLSearchParams(parameters)}`);
const ids = (list) => list.items.map((one) => one.item_id);
const event = (user_id, item_id, event, more) =>
  ({user_id, item_id, event, time: Date.now(), event_id: crypto.randomUUID(), ...more});

// A visitor sees the home page, clicks on a product, and asks for more.
const visitor = `visitor/${crypto.randomUUID()}`;
const home = {user: visitor, placement: "home", n: 4};
const first = await get("recommend", home);
const [clicked] = ids(first);
await call("POST", "events", ids(first).map((id) => event(visitor, id, "impression", {placement: "home"})));
await call("POST", "events", event(visitor, clicked, "click", {placement: "home"}));
const second = await get("recommend", {...home, after: first.next});
const similar = await get("similar", {item: clicked, user: visitor, placement: "similar", n: 4});

// They log in, search, and buy. A request whose answer was lost can safely be sent again.
await call("POST", `users/${encodeURIComponent(visitor)}/merge`, {into: customer});
const ranked = await call("POST", "rank", {user: customer, items: ["no such id", ...ids(second)], placement: "search"});
const purchase = event(customer, clicked, "purchase", {quantity: 1});
await call("POST", "events", purchase);
await call("POST", "events", purchase);

console.log(JSON.stringify({first: ids(first), second: ids(second), similar: ids(similar), ranked: ids(ranked)}));
