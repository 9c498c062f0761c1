#include "tests/e2e/harness/scenario.hpp"

#include <algorithm>

namespace plumb::e2e {
namespace {

Document uids_of(const Pods& pods) {
  auto uids = Document::array();
  for (const auto& pod : pods) uids.push_back(pod->meta.uid.view());
  return uids;
}

bool has_all(const std::string& text, const std::vector<std::string>& words) {
  return std::ranges::all_of(
      words, [&](const std::string& word) { return text.find(word) != std::string::npos; });
}

std::string describe_pod(const Pod& pod) {
  auto line = fmt::format("pod {}{}{}", pod.meta.key.name, pod.is_ready() ? "" : ", not Ready",
                          pod.resize == kube::ResizeState::none ? "" : ", resize pending");
  for (const auto& container : pod.containers) {
    line +=
        fmt::format("; {} requests {} up to {}", container.name,
                    describe(container.current().requests), describe(container.current().limits));
  }
  if (!pod.is_ready() || pod.resize != kube::ResizeState::none) line += "; " + pod.status;
  return line;
}

void add_last_mentions(const Replica& replica, std::string_view word,
                       std::vector<std::string>& to) {
  auto lines = replica.process().output();
  std::erase_if(lines,
                [&](const std::string& line) { return line.find(word) == std::string::npos; });
  const auto status = replica.process().exit_status();
  to.push_back(fmt::format("{}{}:", replica.log_file().stem().string(),
                           status ? fmt::format(" exited with status {}", *status) : ""));
  to.insert(to.end(), lines.end() - std::min<std::ptrdiff_t>(std::ssize(lines), 12), lines.end());
}

}  // namespace

void expect_equal(std::string_view what, const Document& actual, const Document& expected) {
  expect(actual == expected, "{}: expected {}, found {}", what, expected.dump(), actual.dump());
}

void await_complaint(const Replica& replica, const std::vector<std::string>& words) {
  wait_until(fmt::format("Plumb complains with the words {}", fmt::join(words, ", ")), [&] {
    replica.process().expect_running();
    return std::ranges::any_of(replica.complaints(),
                               [&](const std::string& line) { return has_all(line, words); });
  });
}

const kube::ResourceList& requests_of(const Pod& pod, std::size_t container) {
  return pod.containers.at(container).current().requests;
}

kube::ResourceList recommended(const Document& vpa, const std::string& figure,
                               std::size_t container) {
  return size_in(field(vpa, fmt::format("/status/recommendation/containerRecommendations/{}/{}",
                                        container, figure)));
}

std::string condition_of(const Document& vpa, std::string_view type) {
  for (const auto& condition : field(vpa, "/status/conditions")) {
    if (condition["type"] == type) return condition["status"];
  }
  return {};
}

Scenario::Scenario(Stage& stage, const std::string& ns)
    : stage_(stage),
      ns_(ns),
      subscription_(stage.cluster.pods.subscribe([this](const kube::ObjectKey& key) {
        if (key.ns != ns_) return;
        const std::scoped_lock lock{mutex_};
        history_.push_back(cluster().pods.in(ns_));
      })) {
  admin().create("/api/v1/namespaces", {{"metadata", {{"name", ns}}}});
}

Scenario Scenario::neighbour(std::string_view role) const {
  return {stage_, fmt::format("{}-{}-{}", ns_, role, ++neighbours_)};
}

Replica& Scenario::start(const ReplicaOptions& options) {
  return replicas_.emplace_back(cluster(), options);
}

std::string Scenario::path(const kube::Kind& kind, std::string_view name,
                           std::string_view subresource) const {
  return kind.path({ns_, Name{name}}, subresource);
}

Document Scenario::create(const kube::Kind& kind, const Document& object) const {
  return admin().create(kind.path(ns_), object);
}

void Scenario::limit(std::string_view item) const {
  if (item.empty()) return;
  create(kinds::limit_range, {{"metadata", {{"name", "limits"}}},
                              {"spec", {{"limits", Document::array({members(item)})}}}});
}

Pods Scenario::deploy(const Workload& workload) const {
  const auto stored = create(*workload.kind, workload_object(workload));
  if (workload.kind == &kinds::cron_job) {
    auto job = workload;
    job.kind = &kinds::job;
    create(kinds::job, owned_by(workload_object(job), stored));
  }
  return await_pods(workload, "exists", [](const Pod&) { return true; });
}

void Scenario::autoscale(const Workload& workload, const Autoscaler& autoscaler,
                         const std::vector<Advice>& advice) const {
  create(kinds::vpa, autoscaler_object(workload, autoscaler));
  if (!advice.empty()) advise(workload, advice);
}

void Scenario::advise(const Workload& workload, const std::vector<Advice>& advice) const {
  admin().patch(path(kinds::vpa, workload.name, "status"), advice_status(advice));
}

void Scenario::set_usage(const Workload& workload, std::string_view usage) const {
  cluster().nodes->set_usage({ns_, Name{workload.name}}, usage);
}

void Scenario::set_usage(const Pod& pod, std::string_view usage) const {
  Document change;
  change["metadata"]["annotations"][sandbox::usage_annotation] = usage;
  admin().patch(kinds::pod.path(pod.meta.key), change);
}

void Scenario::kill_after(const Pod& pod, Duration ran) const {
  Document change;
  change["metadata"]["annotations"][sandbox::killed_after_annotation] = kube::format_duration(ran);
  admin().patch(kinds::pod.path(pod.meta.key), change);
}

Document Scenario::vpa(std::string_view name) const { return admin().get(path(kinds::vpa, name)); }

Document Scenario::await_recommendation(std::string_view name) const {
  Document latest;
  wait_until(fmt::format("VPA {} has a recommendation", name), [&] {
    latest = vpa(name);
    return condition_of(latest, "RecommendationProvided") == "True";
  });
  return latest;
}

void Scenario::await_target(std::string_view target, std::string_view name) const {
  wait_until(fmt::format("VPA {} has the target {}", name, target),
             [&] { return recommended(vpa(name), "target") == size_from(target); });
}

void Scenario::await_condition(std::string_view type, const std::vector<std::string>& words,
                               std::string_view name) const {
  const auto is_it = [&](const Document& condition) {
    return condition["type"] == type && condition["status"] == "True" &&
           has_all(condition.dump(), words);
  };
  wait_until(fmt::format("VPA {}/{} has the condition {} with the words {}", ns_, name, type,
                         fmt::join(words, ", ")),
             [&] { return std::ranges::any_of(field(vpa(name), "/status/conditions"), is_it); });
}

Pods Scenario::pods(const Workload& workload) const {
  auto found = cluster().pods.in(ns_);
  std::erase_if(found, [&](const PodPtr& pod) {
    return !pod->is_live() || pod->labels.find("app") != workload.name;
  });
  return found;
}

Pods Scenario::await_pods(const Workload& workload, std::string_view what,
                          const PodTest& test) const {
  Pods found;
  wait_until(fmt::format("each of the {} pods of {}/{} is Ready and {}", workload.replicas, ns_,
                         workload.name, what),
             [&] {
               found = pods(workload);
               return std::ssize(found) == workload.replicas &&
                      std::ranges::all_of(
                          found, [&](const PodPtr& pod) { return pod->is_ready() && test(*pod); });
             });
  return found;
}

Pods Scenario::await_requests(const Workload& workload, std::string_view requests) const {
  return await_pods(workload, fmt::format("requests {}", requests), [&](const Pod& pod) {
    return std::ranges::all_of(pod.containers, [&](const kube::Container& container) {
      return container.current().requests == size_from(requests);
    });
  });
}

std::vector<Pods> Scenario::history() const {
  const std::scoped_lock lock{mutex_};
  return history_;
}

void Scenario::forget_history() {
  const std::scoped_lock lock{mutex_};
  history_ = {cluster().pods.in(ns_)};
}

bool Scenario::ever_had_pod(const PodTest& test) const {
  return std::ranges::any_of(history(), [&](const Pods& pods) {
    return std::ranges::any_of(pods, [&](const PodPtr& pod) { return test(*pod); });
  });
}

std::ptrdiff_t Scenario::fewest_ready(std::ptrdiff_t all) const {
  std::optional<std::ptrdiff_t> fewest;
  for (const auto& pods : history()) {
    const auto ready = std::ranges::count_if(pods, &Pod::is_ready);
    if (fewest || ready == all) fewest = std::min(fewest.value_or(all), ready);
  }
  return fewest.value_or(0);
}

std::vector<AuditEntry> Scenario::attempts(std::string_view resource) const {
  return cluster().control_plane.audit().entries([&](const AuditEntry& entry) {
    return ns_ == entry.ns && entry.resource == resource && !entry.is_dry_run;
  });
}

std::vector<AuditEntry> Scenario::evictions() const {
  auto found = attempts("pods/eviction");
  std::erase_if(found, std::not_fn(&AuditEntry::succeeded));
  return found;
}

void Scenario::await_eviction() const {
  wait_until("a pod is evicted", [&] { return !evictions().empty(); });
}

void Scenario::expect_kept(const Workload& workload, const Pods& before) const {
  expect_equal("attempts to evict", attempts("pods/eviction").size(), 0);
  expect_equal("the UIDs of the pods", uids_of(pods(workload)), uids_of(before));
}

void Scenario::expect_untouched(const Workload& workload, const Pods& before) const {
  expect_kept(workload, before);
  expect_equal("attempts to resize", attempts("pods/resize").size(), 0);
}

// One watch brings the VPAs of all namespaces in order, so a later one vouches for the earlier.
void Scenario::await_webhook_cache() const {
  const auto probe = neighbour("probe");
  const Workload workload{.kind = &kinds::replica_set, .replicas = 0};
  const auto pod = pod_object(workload, probe.create(*workload.kind, workload_object(workload)));
  probe.autoscale(workload, {.mode = "Initial", .recommender = "nobody"}, {{"123m"}});
  wait_until("the webhook sizes a probe", [&] {
    const auto admitted = admin().create(kinds::pod.path(probe.ns()) + "?dryRun=All", pod);
    return field(admitted, "/spec/containers/0/resources/requests/cpu") == "123m";
  });
}

void Scenario::await_control_update() const {
  const auto control = neighbour("control");
  const Workload workload{.kind = &kinds::replica_set, .replicas = 2, .ready_after = "1s"};
  control.deploy(workload);
  control.autoscale(workload, {}, {{"200m/200Mi"}});
  control.await_requests(workload, "200m/200Mi");
}

void Scenario::await_control_loop() const {
  const auto control = neighbour("control");
  const Workload workload{.replicas = 2, .usage = steady_usage, .ready_after = "1s"};
  control.deploy(workload);
  control.autoscale(workload, {});
  control.await_requests(workload, steady_target);
}

std::string Scenario::report() const {
  std::vector<std::string> lines;
  for (const auto& pod : cluster().pods.in(ns_)) lines.push_back(describe_pod(*pod));
  const auto vpas =
      Document::parse(admin().send({.path = kinds::vpa.path(ns_)}).body, nullptr, false);
  for (const auto& item : field(vpas, "/items")) {
    lines.push_back(fmt::format("VPA {} {}", item["metadata"].value("name", ""),
                                field(item, "/status").dump()));
  }
  for (const auto& replica : stage_.replicas) add_last_mentions(replica, ns_.view(), lines);
  for (const auto& replica : replicas_) add_last_mentions(replica, "", lines);
  return fmt::format("In namespace {}:\n  {}", ns_, fmt::join(lines, "\n  "));
}

}  // namespace plumb::e2e
