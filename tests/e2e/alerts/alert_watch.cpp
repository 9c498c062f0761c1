#include "tests/e2e/alerts/alert_watch.hpp"

#include <regex>

#include "kube/base/url.hpp"

namespace plumb::e2e {
namespace {

/// Rules write a time as a duration such as `5m`, or as minutes `* 60`.
std::string with_short_minutes(std::string rules) {
  rules = std::regex_replace(rules, std::regex{R"(\*\s+60\b)"},
                             fmt::format("* {}", to_seconds(AlertWatch::minute)));
  const std::regex duration{R"((\[|:|for: )(\d+[smhd])(?=[\]:\n]))"};
  std::string shortened;
  for (std::smatch match; std::regex_search(rules, match, duration); rules = match.suffix()) {
    const auto text = match.str(2);
    const auto length =
        text.ends_with('d') ? std::stoi(text) * 24h : sandbox::must(kube::parse_duration(text));
    shortened += fmt::format("{}{}{}ms", match.prefix().str(), match.str(1),
                             length / 1s * (AlertWatch::minute / 1ms) / 60);
  }
  return shortened + rules;
}

std::string configuration_for(const Scenario& it, const Release& release) {
  const auto rendered =
      release.render("monitoring.yaml", "metrics.alerts.enabled=true,metrics.clusterLabel=site");
  const auto& scratch = it.cluster().scratch;
  const auto rules = scratch.write(fmt::format("rules-{}.yaml", it.ns()),
                                   with_short_minutes(rendered.substr(rendered.find("  groups:"))));
  return fmt::format(
      "global: {{scrape_interval: 750ms, scrape_timeout: 750ms, evaluation_interval: 500ms}}\n"
      "rule_files: [{}]\n"
      "scrape_configs: [{{job_name: {}, file_sd_configs: [{{files: ['{}-*.json']}}]}}]\n",
      rules.string(), release.key().name, (scratch / fmt::format("targets-{}", it.ns())).string());
}

}  // namespace

AlertWatch::AlertWatch(const Scenario& it, const Release& release)
    : it_(it),
      release_namespace_(release.key().ns),
      prometheus_(it.cluster().scratch, "", configuration_for(it, release)),
      client_({.server = prometheus_.url()}) {
  scrape(release.pods());
}

void AlertWatch::scrape(const std::list<ChartPod>& pods, const std::string& site) {
  Document group{{"labels", {{"site", site}, {"namespace", release_namespace_.view()}}},
                 {"targets", Document::array()}};
  for (const auto& pod : pods) group["targets"].push_back(pod.metrics_address());
  it_.cluster().scratch.write(fmt::format("targets-{}-{}.json", it_.ns(), site),
                              Document::array({group}).dump());
  wait_until("Prometheus scrapes the pods", [&] {
    return std::ranges::all_of(pods, [&](const ChartPod& pod) {
      return !query(fmt::format(R"(up{{instance="{}"}})", pod.metrics_address())).empty();
    });
  });
}

Document AlertWatch::query(const std::string& expression) const {
  return client_.get("/api/v1/query?query=" + kube::url_escape(expression))["data"]["result"];
}

Document AlertWatch::await(std::string_view name,
                           const std::map<std::string, std::string>& labels) const {
  auto wanted = labels;
  wanted.emplace("alertname", name);
  wanted.emplace("site", "here");
  wanted.emplace("namespace", release_namespace_.view());
  Document found;
  wait_until(fmt::format("{} fires", name), [&] {
    for (const auto& alert : field(client_.get("/api/v1/alerts"), "/data/alerts")) {
      const auto has = [&](const auto& label) {
        return field(alert, "/labels/" + label.first) == label.second;
      };
      if (alert["state"] == "firing" && std::ranges::all_of(wanted, has)) found = alert;
    }
    return !found.is_null();
  });
  expect(found["annotations"].value("runbook_url", "").find("troubleshoot.md#plumb") !=
             std::string::npos,
         "{} has no runbook", name);
  return found;
}

Document AlertWatch::ever_fired(std::string_view labels) const {
  auto names = Document::array();
  for (const auto& series : query(fmt::format(
           R"(group by (alertname) (count_over_time(ALERTS{{alertstate="firing",{}}}[1h])))",
           labels)))
    names.push_back(series["metric"]["alertname"]);
  return names;
}

void AlertWatch::let_pass(int minutes) const {
  const auto until = sandbox::now() + minutes * minute;
  wait_until("the rules have been evaluated for long enough", [&] {
    const auto evaluated = field(client_.get("/api/v1/rules"), "/data/groups/0/lastEvaluation");
    return kube::parse_time(evaluated.get<std::string>()).value_or(Time{}) >= until;
  });
}

}  // namespace plumb::e2e
