#include "cli/common/fleet_prometheus.hpp"

#include "cli/common/recommended_view.hpp"
#include "kube/base/valid_names.hpp"
#include "kube/prometheus/history_read.hpp"
#include "sizing/past/past_usage.hpp"

namespace plumb::cli {
namespace {

sizing::RecentUsePtr use_in(std::span<const sizing::Sample> last_hour,
                            const sizing::VpaView& view) {
  if (last_hour.empty()) return nullptr;
  std::map<sizing::PodId, const kube::Pod*> pods;
  view.for_each_pod([&](const kube::Pod& pod) { pods[sizing::id_of(pod)] = &pod; });
  sizing::UseWindows windows;
  for (const auto& sample : last_hour) {
    const auto& pod = *pods.at(sample.pod);
    if (const auto* const container = pod.find(sample.container))
      windows.add(pod, *container, sample);
  }
  return std::make_shared<const sizing::RecentUse>(
      sizing::RecentUse{windows.summarize(view, last_hour.back().at)});
}

std::vector<kube::CheckpointPtr> checkpoints_of(const sizing::VpaHistory& history, Time now) {
  std::vector<kube::CheckpointPtr> checkpoints;
  for (const auto& container : history.containers()) {
    checkpoints.push_back(std::make_shared<const kube::Checkpoint>(
        kube::Checkpoint{.container = container.name(), .history = container.save(now)}));
  }
  return checkpoints;
}

/// A VPA keeps its own recommendation if only that has enough history.
void recommend_from(sizing::PastWorkload past, Subject& subject, Time now) {
  if (past.history.empty()) return;
  const auto& spec = subject.view->vpa->spec;
  std::optional<double> mean_pods;
  for (auto& container : past.history) {
    if (!spec.targets_jobs()) continue;
    // Prometheus does not show whether a run succeeded.
    container.evidence().runs = past.pods;
    container.evidence().last_run = container.evidence().last;
    if (const auto period =
            std::max<Duration>(now - container.evidence().first, past.period_of_runs);
        period > 0s)
      mean_pods = std::max(mean_pods.value_or(0), to_seconds(past.pod_time) / to_seconds(period));
  }
  sizing::VpaRecommender recommender{subject.settings->recommender->rules};
  recommender.observe(subject.view, {}, now);
  recommender.inherit(past.history, past.demand);
  auto view = with_own_recommendation(recommender);
  view.checkpoints = checkpoints_of(recommender.history(), now);
  if (!has_enough_history(view, now) && has_enough_history(*subject.view, now)) return;
  subject.use = use_in(past.last_hour, view);
  subject.view = std::make_shared<const sizing::VpaView>(std::move(view));
  subject.is_from_prometheus = true;
  subject.mean_pods = mean_pods;
}

}  // namespace

PrometheusChoice::PrometheusChoice(flags::FlagSet& flags) : flags_(flags, kube::Sampling::as_live) {
  flags.add_custom("prometheus-service", "NAMESPACE/NAME:PORT", "",
                   "Reach Prometheus through the API server, in place of --prometheus-address",
                   [this](std::string_view text) { return read_service(text); });
}

/// `NAMESPACE/[https:]NAME:PORT[/PATH]`
Result<> PrometheusChoice::read_service(std::string_view text) {
  const auto segments = kube::split(text, "/");
  auto service = segments.size() < 2 ? decltype(segments){} : kube::split(segments[1], ":");
  if (service.size() == 3 && (service[0] == "http" || service[0] == "https"))
    service.erase(service.begin());
  const auto is_path_segment = [](std::string_view segment) {
    return !segment.starts_with('.') && std::ranges::all_of(segment, [](char c) {
      return kube::is_alphanumeric(c) || c == '-' || c == '_' || c == '.' || c == ':';
    });
  };
  if (service.size() != 2 || !kube::is_namespace_name(segments[0]) ||
      !std::ranges::all_of(service, kube::is_namespace_name) ||
      !std::ranges::all_of(segments, is_path_segment)) {
    return fail("{:?} is not NAMESPACE/NAME:PORT, such as monitoring/prometheus-operated:9090",
                text);
  }
  proxy_path_ = fmt::format("/api/v1/namespaces/{}/services/{}/proxy/{}", segments[0], segments[1],
                            fmt::join(std::span{segments}.subspan(2), "/"));
  return {};
}

Result<> PrometheusChoice::check(const Invocation& call) const {
  const auto& flags = call.flags;
  if (const auto given = flags_.flag_given(flags, {}); given && !is_asked_for(flags))
    return fail("--{} needs --prometheus-address or --prometheus-service", *given);
  if (!is_asked_for(flags)) return {};
  if (auto checked = flags_.check(call.host); !checked || proxy_path_.empty()) return checked;
  if (flags.was_set("prometheus-address"))
    return fail("--prometheus-address and --prometheus-service exclude each other");
  for (const auto* const flag :
       {"prometheus-bearer-token", "prometheus-bearer-token-file", "username", "password",
        "prometheus-ca-file", "prometheus-insecure"}) {
    if (flags.was_set(flag)) {
      return fail(
          "--{} cannot be used with --prometheus-service, because the API server makes "
          "the connection; use --prometheus-address",
          flag);
    }
  }
  return {};
}

Result<PrometheusServer> PrometheusChoice::connect(const Invocation& call,
                                                   const Cluster& cluster) const {
  if (proxy_path_.empty()) return flags_.connect(call);
  auto proxy = cluster.endpoint;
  proxy.server.erase(proxy.server.find_last_not_of('/') + 1);
  proxy.server += proxy_path_;
  return flags_.connect(call, std::move(proxy));
}

Result<> recommend_from_prometheus(Fleet& fleet, PrometheusServer& server, Console& console,
                                   Time now) {
  std::vector<sizing::PastWorkloadBuilder> wanted;
  wanted.reserve(fleet.subjects.size());
  for (const auto& subject : fleet.subjects)
    wanted.emplace_back(subject.view, subject.settings->recommender->rules,
                        kube::Sampling::as_live);
  const auto past = std::make_shared<sizing::PastUsage>(
      std::move(wanted), [&](const Name& ns) { return fleet.snapshot.inventory.owners_in(ns); });
  const auto namespaces = past->namespaces(sizing::PastUsage::Pods::all);
  kube::HistoryRead read{server.settings(), now, namespaces, past};
  const auto show_progress = [&] { console.progress_bar("Reading Prometheus", read.progress()); };
  if (auto asked = server.ask_all(read, console, show_progress); !asked) return asked;
  if (auto checked = read.check_one_cluster(); !checked) return checked;
  if (!namespaces.empty() && read.series_used() == 0) return fail("{}", read.why_nothing_matched());
  if (auto checked = read.check_both_metrics(); !checked) return checked;

  console.progress("Recommending");
  for (auto& subject : fleet.subjects)
    recommend_from(past->take(subject.view->key()), subject, now);
  std::erase_if(fleet.subjects, [&](const Subject& subject) {
    if (subject.has_vpa || subject.is_from_prometheus) return false;
    const auto& view = *subject.view;
    fleet.uncovered.push_back({view.key().ns, *view.vpa->spec.target, live_pods_of(view),
                               "No usage in Prometheus", subject.group});
    return true;
  });
  return {};
}

}  // namespace plumb::cli
