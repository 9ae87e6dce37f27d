// The status page: the nights, how each placement does, and the trial.

const OUTCOMES = {
  published: ["Published", "good", "Last night went well"],
  running: ["Running", "busy", "A night is running now"],
  refused: ["Refused", "bad", "Last night's lists were refused"],
  failed: ["Failed", "bad", "Last night failed"],
  killed: ["Stopped", "bad", "Last night was stopped before its end"],
};
const COUNTS = {shown: "Shown", clicked: "Clicked", sold: "Sold"};

// On a phone each row becomes a card, in which a cell shows its own label.
function table(label, headings, rows) {
  const cell = (content, place) => element(place ? "td" : "th", {scope: place ? null : "row", "data-label": headings[place]}, content);
  return element("table", {class: `card ${label.toLowerCase()}`, "aria-label": label},
    element("thead", {}, element("tr", {}, headings.map((one) => element("th", {scope: "col"}, one)))),
    element("tbody", {}, rows.map((row) => element("tr", {}, row.map(cell)))));
}

function banner({nights: [last], published_at, is_stale, is_rolled_back}) {
  let [, tone, headline] = last ? OUTCOMES[last.outcome] : [, "busy", "No night has been logged yet"];
  if (is_rolled_back) [tone, headline] = ["busy", "Last night's lists were rolled back"];
  if (is_stale) [tone, headline] = ["bad", "The lists are out of date"];
  return element("section", {class: `card banner ${tone}`},
    element("h1", {}, headline),
    tone === "bad" && !is_stale && last.message && element("p", {}, last.message),
    element("p", {}, `The site shows the lists that were published ${ago(published_at)}, on ${atTime(published_at)}.`),
    is_stale && element("p", {}, "Check that cfsql sync runs every night."),
    !last && element("p", {}, "Run cfsql sync every night, and each run appears here."));
}

function duration({started_at, ended_at}) {
  if (!ended_at) return "–";
  const seconds = Math.round((new Date(ended_at) - new Date(started_at)) / 1000);
  return seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
}

function nightRow(night) {
  const [word, tone] = OUTCOMES[night.outcome];
  const size = (name) => night.details[name] == null ? "–" : whole(night.details[name]);
  return [atTime(night.started_at), element("span", {class: `badge ${tone}`}, word), duration(night),
    size("events"), size("users"), size("items"), [night.message, ...night.details.notes ?? []].join(" ")];
}

// One bar a day. Each chart has its own scale, since impressions would flatten the sales.
function chart(result, count) {
  const most = Math.max(...result.days.map((day) => day[count])), step = 10, height = 40;
  const label = `${COUNTS[count]} in ${result.placement}, by day: at most ${whole(most)}`;
  const bars = result.days.map((day, place) => {
    const size = day[count] ? Math.max(2, height * day[count] / most) : 0.5;
    return shape("rect", {x: place * step, y: height - size, width: step - 2, height: size},
      shape("title", {}, `${day.day}: ${whole(day[count])}`));
  });
  return [element("b", {}, whole(result[count])),
    shape("svg", {class: count, viewBox: `0 0 ${bars.length * step} ${height}`, preserveAspectRatio: "none", role: "img", "aria-label": label}, bars)];
}

function resultsSection(results) {
  const hasCounts = (one) => Object.keys(COUNTS).some((count) => one[count]);
  const silent = results.filter((one) => !hasCounts(one)).map((one) => `“${one.placement}”`);
  const row = (one) => [
    [one.placement, one.model === null && element("span", {class: "soft"}, " not published")],
    ...Object.keys(COUNTS).map((count) => chart(one, count)),
    element("b", {}, one.click_rate === null ? "–" : `${decimal(one.click_rate)}%`)];
  return [
    element("h2", {}, "Which list sells ", element("span", {class: "soft"}, `The last ${results[0].days.length} days, one bar a day, with today on the right`)),
    results.some(hasCounts) && [
      table("Results", ["Placement", ...Object.values(COUNTS), "Click rate"], results.filter(hasCounts).map(row)),
      soft("A sale counts for its own placement, or else for that of the customer's last click on the product within seven days.")],
    silent.length > 0 && soft(`Nothing is recorded for ${new Intl.ListFormat("en-GB").format(silent)}. `,
      "Have the site send its impressions and clicks to /events, with the name of their placement.")];
}

function armBar(name, arm, longest, colour) {
  const x = (value) => `${100 * Math.max(value, 0) / longest}%`;
  const low = x(arm.conversion - arm.conversion_ci), high = x(arm.conversion + arm.conversion_ci);
  return [
    element("p", {class: "arm"}, element("span", {}, `With ${name}: ${whole(arm.converted)} of ${whole(arm.users)} users`),
      element("b", {}, `${decimal(arm.conversion)}% ± ${decimal(arm.conversion_ci)}`)),
    shape("svg", {class: `interval ${colour}`, "aria-hidden": "true"},
      shape("rect", {width: x(arm.conversion), height: 20}),
      shape("line", {x1: low, x2: high, y1: 10, y2: 10}),
      [low, high].map((end) => shape("line", {x1: end, x2: end, y1: 4, y2: 16})))];
}

function trialSection(trial) {
  if (!trial) return [element("h2", {}, "The trial"), soft("No trial has run. To compare two placements, add a [trial] to cfsql.toml.")];
  const {about, model, control, headline: [before, stressed, after]} = trial;
  const period = about.ended_at ? `${onDay(about.started_at)} to ${onDay(about.ended_at)}` : `since ${onDay(about.started_at)}`;
  const longest = model && 1.02 * Math.max(...[model, control].map((arm) => arm.conversion + arm.conversion_ci), 1);
  const signed = (points) => `${points < 0 ? "−" : "+"}${decimal(Math.abs(points))}`;
  return [
    element("h2", {}, "The trial ", element("span", {class: "soft"}, `Number ${about.number}, ${period}`)),
    element("div", {class: "card trial"},
      element("p", {class: "verdict"}, before, element("b", {}, stressed), after),
      trial.warnings.map((warning) => element("p", {class: "note"}, warning)),
      model && [
        armBar(trial.subject, model, longest, "clicked"), armBar(trial.rival, control, longest, "shown"),
        soft(`The bars are the shares of users with ${trial.goal_in_words}, and the lines their 95% intervals. `,
          !["too few", "unbalanced"].includes(trial.verdict) &&
            `The difference is ${signed(model.conversion_diff)} ± ${decimal(model.conversion_diff_ci)} points. `,
          "Decide on a day that you chose beforehand: with a look every day, chance often passes for a gain.")])];
}

function showStatus(status) {
  show("status-page",
    banner(status), resultsSection(status.results), trialSection(status.trial),
    status.nights.length > 0 && [
      element("h2", {}, "The recent nights"),
      table("Nights", ["Started", "Outcome", "Took", "Events", "Customers", "Products", "Notes"], status.nights.map(nightRow))]);
}
