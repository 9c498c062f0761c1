#include "tests/e2e/inspection/browser.hpp"
#include "tests/e2e/inspection/inspection.hpp"

namespace plumb::e2e {
namespace {

/// Nothing validates the kind and the name in a VPA's `targetRef`.
const std::string hostile_name =
    "=1+1</script><!--<script><img src=x onerror=alert(1)>\x1b[31m\"'&amp;{data}\u202e\u202c";

/// Each container has used 500m and 500Mi. `fat` wastes most, and `thin` is at risk.
void deploy_shop(const Scenario& it) {
  const auto deploy = [&](const Workload& workload) {
    it.deploy(workload);
    it.autoscale(workload, {"Off"}, {{"600m/600Mi"}, {"600m/600Mi", "second"}});
    for (const auto* const container : {"first", "second"})
      it.create(kinds::checkpoint, checkpoint_object(workload.name, container));
  };
  deploy({.name = "fat", .replicas = 2, .containers = {{"2/1624Mi"}, {"600m/600Mi"}}});
  deploy({.name = "ample", .replicas = 1, .containers = {{"1/600Mi"}}});
  deploy({.name = "thin", .replicas = 1, .containers = {{"600m/100Mi", "/520Mi"}}});
  auto hostile = autoscaler_object({.name = "hostile"}, {"Off"});
  hostile["spec"]["targetRef"]["name"] = hostile_name;
  it.create(kinds::vpa, hostile);
}

void ranks_in_every_format(Scenario& it) {
  deploy_shop(it);
  const auto other = it.neighbour("blog");
  other.deploy({.replicas = 1});
  other.autoscale({}, {"Off"}, {{"50m/100Mi"}});
  other.deploy({.name = "plain", .replicas = 1});
  const auto ns = it.ns().str();

  const auto json = Document::parse(inspect_as_admin(it, {"report", "-n", ns, "-o", "json"}).out);
  expect_equal("the totals", json["total"], members(R"("workloads": 4, "atRisk": 1, "pods": 4,
      "wasteInCores": 3.7, "tooLittleHistory": 0, "notCovered": 0,
      "cpu": {"requested": 6800, "waste": 3200, "shortfall": 0, "freed": 3200, "released": 0},
      "memory": {"requested": 5398069248, "waste": 2147483648, "shortfall": 524288000,
                 "freed": 1623195648, "released": 0},
      "monthlySavings": 78.52, "monthlyDecreases": 80.03, "monthlyIncreases": 1.51,
      "monthlyReleased": 0)"));
  expect_equal("the most wasteful", field(json, "/workloads/0/name"), "fat");
  expect_equal("its usage", field(json, "/workloads/0/containers/0/cpu/usage/p95"), 511);
  expect_equal("the hostile name", field(json, "/workloads/2/name"), hostile_name);
  expect_equal("the gravest risk", field(json, "/workloads/3/risks/0/reason"), "MemoryNearLimit");

  const auto text = inspect_as_admin(it, {"report", "-A", "--top=1"}).out;
  expect_words("the text", text,
               {"Deployment/fat", "2.6 -> 1.2", "Deployment/plain", "The nodes are filled by CPU",
                "100% of memory peaks near the limit, and 1 more", other.ns().str(), "(all)"});
  expect_words("a VPA without figures", inspect_as_admin(it, {"report", "-n", ns}).out,
               {"does not exist"});
  expect(text.find("Deployment/ample") == std::string::npos, "--top was not heeded:\n{}", text);
  const auto csv = inspect_as_admin(it, {"report", "-n", ns, "-o", "csv"}).out;
  expect_words("the CSV", csv,
               {",Deployment,fat,fat,Off,,1,,first,2,2000,,600,511,", R"(,"'=1+1<)", ",-1.51,"});
  expect((text + csv).find('\x1b') == std::string::npos, "an escape was printed");
  expect_equal("the status after --top with CSV",
               inspect_as_admin(it, {"report", "--top=1", "-o", "csv"}).status, 2);
}

void shows_a_tenant_what_it_can(Scenario& it) {
  deploy_shop(it);
  const auto ns = it.ns().str();
  const auto reader = confined_user(it, {"list"}, {"*"});
  const auto whole = inspect(it, reader, {"report", "-n", ns});
  expect_equal("complaints", whole.err, "");
  expect_equal("a tenant's report", whole.out, inspect_as_admin(it, {"report", "-n", ns}).out);
  const auto everywhere = inspect(it, reader, {"report", "-A"});
  expect_equal("the status without the VPAs", everywhere.status, 1);
  expect_words("the complaint", everywhere.err,
               {"list verticalpodautoscalers", "across the cluster"});

  const auto without_history = inspect(
      it,
      confined_user(it, {"list"}, {"verticalpodautoscalers", "pods", "deployments", "replicasets"}),
      {"report", "-n", ns});
  expect_equal("the status without checkpoints", without_history.status, 1);
  expect_words("the report", without_history.out,
               {"0 of 6.8", "memory request below the lower bound"});
  expect_words("the complaint", without_history.err, {"list verticalpodautoscalercheckpoints"});

  const auto without_pods =
      inspect(it, confined_user(it, {"list"}, {"verticalpodautoscalers"}), {"report", "-n", ns});
  expect(without_pods.out.find("does not exist") == std::string::npos,
         "a hidden workload is said not to exist:\n{}", without_pods.out);
  expect_words("the complaint", without_pods.err, {"list pods in the namespace " + ns});
}

void says_when_it_is_incomplete(Scenario& it) {
  deploy_shop(it);
  std::vector<std::string> readable{"verticalpodautoscalers", "verticalpodautoscalercheckpoints",
                                    "pods", "deployments"};
  const auto without_replica_sets = confined_user(it, {"list"}, readable);
  // There is no other kind of workload here.
  readable.emplace_back("replicasets");
  const auto with_enough = confined_user(it, {"list"}, readable);
  for (const auto& [format, mark] : {std::pair{"text", "Incomplete: "},
                                     {"json", R"("complete": false)"},
                                     {"csv", ",Incomplete report"},
                                     {"html", R"("complete":false)"}}) {
    const std::vector<std::string> words{"report", "-n", it.ns().str(), "-o", format};
    const auto partial = inspect(it, without_replica_sets, words);
    expect_equal("the status without ReplicaSets", partial.status, 1);
    expect_words("the report", partial.out, {mark});
    expect_words("the complaint", partial.err, {"replicasets.apps"});
    const auto whole = inspect(it, with_enough, words);
    expect(whole.status == 0 && whole.out.find(mark) == std::string::npos,
           "a whole report is said to be incomplete: {}", whole.err);
  }
}

Document names_in_sight(Browser& browser) {
  return browser.evaluate(
      "[...document.querySelectorAll('.row > :first-child .name')].map((n) => n.textContent)");
}

void expect_mouse_to_sort(Browser& browser) {
  expect_equal("by savings", names_in_sight(browser), {"fat", "ample", hostile_name, "thin"});
  browser.click("#head button");
  expect_equal("by name", names_in_sight(browser), {hostile_name, "ample", "fat", "thin"});
  browser.click("#head button");
  expect_equal("by name, falling", names_in_sight(browser), {"thin", "fat", "ample", hostile_name});
  browser.click("#views label:has([value=groups])");
  expect_equal("namespaces", names_in_sight(browser).size(), 1);
  browser.click(".row");
  expect_equal("a namespace's workloads", names_in_sight(browser).size(), 4);
}

void expect_keyboard_to_search_and_open(Browser& browser) {
  browser.press("/");
  browser.type("SECOND deployment");
  expect_equal("a search for a container", names_in_sight(browser), Document::array({"fat"}));
  browser.press("Escape");
  browser.type("<img");
  for (const auto* const key : {"ArrowDown", "Enter"}) browser.press(key);
  expect_equal("the details", browser.evaluate("document.querySelector('[open] h2').textContent"),
               "Deployment " + hostile_name);
  expect_equal("elements made of names",
               browser.evaluate("[document.images.length, document.scripts.length]"), {0, 2});
  for (const auto* const key : {"Escape", "/", "Escape"}) browser.press(key);
  browser.evaluate("document.querySelector('#views :checked').focus()");
  const auto* const table_box = "document.querySelector('main').getBoundingClientRect().toJSON()";
  const auto before = browser.evaluate(table_box);
  browser.press("ArrowRight");
  expect_equal("the table's place in another ranking", browser.evaluate(table_box), before);
  expect_equal("the first by risk", names_in_sight(browser).at(0), "thin");
}

/// Usage ends at 511m, a quarter of the way to `fat`'s 2 cores; `thin` is above its memory request.
void expect_usage_to_be_drawn(Browser& browser) {
  expect_equal("where usage ends, in percent of the request", browser.evaluate(R"({
      const box = (part) => document.querySelector(`#row-0 svg .${part}`).getBoundingClientRect();
      Math.round(100 * (box('usage').right - box('request').left) / box('request').width) })"),
               26);
  expect_equal("rows with usage above a request",
               browser.evaluate(
                   "[...document.querySelectorAll('svg .over')].map((n) => n.closest('.row').id)"),
               Document::array({"row-3"}));
  const auto background = [&](const char* scheme) {
    const Document feature{{"name", "prefers-color-scheme"}, {"value", scheme}};
    browser.call("Emulation.setEmulatedMedia", {{"features", Document::array({feature})}});
    return browser.evaluate("getComputedStyle(document.body).backgroundColor");
  };
  expect(background("dark") != background("light"), "the page has one theme only");
}

/// The same page, with its first workload under 10,000 names.
std::string with_large_fleet(std::string page) {
  const auto begin = page.find("{\"time\"");
  const auto size = page.find("</script>", begin) - begin;
  auto data = Document::parse(page.substr(begin, size));
  auto workload = data["workloads"][0];
  workload["name"] = "NAME";
  const auto pattern = workload.dump();
  std::vector<std::string> copies(10'000, pattern);
  for (std::size_t index = 0; index < copies.size(); ++index)
    copies[index].replace(pattern.find("NAME"), 4, fmt::format("w{:04}", index));
  data.erase("workloads");
  return page.replace(
      begin, size,
      fmt::format(R"({{"workloads":[{}],{})", fmt::join(copies, ","), data.dump().substr(1)));
}

void expect_row_to_be_enough_to_act(Browser& browser) {
  expect_words("the first row", browser.evaluate("document.getElementById('row-0').innerText"),
               {"$70.80", "2 cores → 600m", "1.59Gi → 600Mi", "2 pods", "24 hours"});
  browser.evaluate("navigator.clipboard.writeText = async (text) => { window.copied = text; }");
  browser.click("#row-0 button");
  expect_words(
      "the patch", browser.evaluate("window.copied"),
      {"kubectl patch deployment fat -n ", R"({"requests":{"cpu":"600m","memory":"600Mi"}})"});
}

void expect_url_to_keep_the_view(Browser& browser) {
  browser.click("#head button");
  const auto shown = names_in_sight(browser);
  browser.evaluate("window.isOld = true");
  browser.call("Page.reload", Document::object());
  wait_until("the page has loaded again", [&] {
    return browser.evaluate("!window.isOld && document.readyState === 'complete'") == true;
  });
  expect_equal("the rows after a reload", names_in_sight(browser), shown);
  expect_equal("the view", browser.evaluate("document.querySelector('#views :checked').value"),
               "risk");
}

void expect_to_fit_a_phone(Browser& browser) {
  browser.call("Emulation.setDeviceMetricsOverride",
               {{"width", 360}, {"height", 740}, {"deviceScaleFactor", 1}, {"mobile", false}});
  expect_equal("what is cut off or out of sight", browser.evaluate(R"(
      [...document.querySelectorAll('body, .row, .row .name, .row button, .tile')]
          .filter((one) => one.scrollWidth > one.clientWidth || one.getBoundingClientRect().right > 360)
          .map((one) => one.textContent))"),
               Document::array());
  browser.call("Emulation.clearDeviceMetricsOverride", Document::object());
}

void expect_all_rows_on_paper(Browser& browser) {
  browser.press("/");
  browser.type("w1");
  browser.evaluate(
      "addEventListener('beforeprint', () => { window.printed = "
      "document.querySelectorAll('.row').length; })");
  browser.call("Page.printToPDF", {{"pageRanges", "1"}});
  expect_equal("the rows on paper", browser.evaluate("window.printed"), 1000);
  browser.press("Escape");
}

void expect_one_page_of_rows(Browser& browser) {
  expect_equal("the rows of a page", names_in_sight(browser).size(), 100);
  browser.evaluate("document.getElementById('grid').focus()");
  browser.press("End");
  expect_equal("the last row", names_in_sight(browser).back(), "w9999");
  browser.press("/");
  browser.type("w500");
  expect_equal("the count", browser.evaluate("document.getElementById('count').value"),
               "10 of 10,000 workloads");
  expect_equal("the first match", names_in_sight(browser).at(0), "w5000");
}

void page_works_in_a_browser(Scenario& it) {
  deploy_shop(it);
  const auto page = inspect_as_admin(it, {"report", "-n", it.ns().str(), "-o", "html"});
  Browser browser;
  browser.open(page.file);
  expect_usage_to_be_drawn(browser);
  expect_row_to_be_enough_to_act(browser);
  expect_to_fit_a_phone(browser);
  expect_mouse_to_sort(browser);
  expect_keyboard_to_search_and_open(browser);
  expect_url_to_keep_the_view(browser);

  browser.open(it.cluster().scratch.write("large.html", with_large_fleet(page.out)));
  expect_all_rows_on_paper(browser);
  expect_one_page_of_rows(browser);

  browser.open(inspect_as_admin(it, {"report", "-n", "kube-public", "-o", "html"}).file);
  expect_words("an empty page", browser.evaluate("document.body.innerText"),
               {"There are no workloads"});
  expect_equal("errors and requests", browser.incidents(), Document::array());
}

}  // namespace

void add_report_cases(Suite& suite) {
  suite.add("ReportRanksByWasteAndRiskInEveryFormat", ranks_in_every_format);
  suite.add("ReportShowsATenantWhatItCanAndNamesTheRightsItLacks", shows_a_tenant_what_it_can);
  suite.add("AnIncompleteReportSaysSoInEveryFormatAndFails", says_when_it_is_incomplete);
  suite.add("ReportPageSortsSearchesAndDrawsInChromium", page_works_in_a_browser);
}

}  // namespace plumb::e2e
