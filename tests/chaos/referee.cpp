#include "tests/chaos/referee.hpp"

#include <algorithm>

namespace plumb::chaos {

using sandbox::Document;
using sandbox::field;

Referee::Referee(const e2e::Scenario& scenario, std::vector<e2e::Workload> workloads)
    : scenario_(scenario),
      workloads_(std::move(workloads)),
      subscription_(
          scenario.cluster().pods.subscribe([this](const kube::ObjectKey&) { check_budgets(); })),
      poller_([this](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          poll(kube::kinds::vpa, &Referee::check_recommendations);
          poll(kube::kinds::checkpoint, &Referee::check_history);
          std::this_thread::sleep_for(200ms);
        }
      }) {}

void Referee::note(const std::string& violation) {
  const std::scoped_lock lock{mutex_};
  if (violations_.insert(violation).second) fmt::print("VIOLATION: {}\n", violation);
}

std::size_t Referee::violations() const {
  const std::scoped_lock lock{mutex_};
  return violations_.size();
}

void Referee::read_log(const sandbox::Replica& replica) {
  const auto lines = replica.process().output();
  const auto report = std::ranges::find_if(lines, [](const std::string& line) {
    return line.find("Sanitizer") != std::string::npos ||
           line.find("runtime error:") != std::string::npos;
  });
  if (report == lines.end()) return;
  const auto end = report + std::min<std::ptrdiff_t>(lines.end() - report, 100);
  note(fmt::format("a sanitizer's report:\n{}", fmt::join(report, end, "\n")));
}

void Referee::check_budgets() {
  for (const auto& workload : workloads_) {
    const auto pods = scenario_.pods(workload);
    // The mirror may be filling up again. Evicted pods are judged once their replacements exist.
    if (std::ssize(pods) < workload.replicas) continue;
    const auto ready = std::ranges::count_if(pods, &sandbox::Pod::is_ready);
    if (ready >= workload.replicas - workload.replicas / 2) continue;
    note(fmt::format("only {} of the {} pods of {} are Ready at {}", ready, workload.replicas,
                     workload.name, kube::format_time(sandbox::now())));
  }
}

void Referee::poll(const kube::Kind& kind, void (Referee::*check)(const Document&)) {
  const auto list = scenario_.admin().send({.path = kind.path(scenario_.ns()), .timeout = 5s});
  if (list.ok()) (this->*check)(Document::parse(list.body)["items"]);
}

void Referee::check_recommendations(const Document& vpas) {
  for (const auto& vpa : vpas) {
    const std::string name = vpa["metadata"]["name"];
    const std::string uid = vpa["metadata"]["uid"];
    const auto target = e2e::recommended(vpa, "target");
    if (target.cpu && target.memory) {
      recommended_.insert(uid);
    } else if (recommended_.erase(uid) > 0) {
      note(fmt::format("{} has lost its recommendation: {}", name, field(vpa, "/status").dump()));
    }
  }
}

void Referee::check_history(const Document& checkpoints) {
  std::map<std::string, Document> latest;
  for (const auto& each : checkpoints) latest[each["metadata"]["name"]] = field(each, "/status");
  for (auto& [name, before] : histories_) {
    auto& after = latest[name];
    const auto& first = before["firstSampleStart"];
    if (after["totalSamplesCount"] < before["totalSamplesCount"] ||
        (!first.is_null() && after["firstSampleStart"] > first)) {
      note(fmt::format("the history {} has shrunk from {} to {}", name, before.dump(),
                       after.dump()));
    }
  }
  histories_ = std::move(latest);
}

}  // namespace plumb::chaos
