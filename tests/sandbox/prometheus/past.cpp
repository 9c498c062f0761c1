#include "tests/sandbox/prometheus/past.hpp"

#include <cmath>
#include <numbers>
#include <set>

#include "kube/base/scramble.hpp"

namespace plumb::sandbox {
namespace {

constexpr double mebibyte = 1U << 20U;

/// In the alphabet of generated names.
std::string random_letters(std::string_view seed, std::size_t count) {
  constexpr std::string_view letters = "bcdfghjklmnpqrstvwxz2456789";
  std::string text;
  for (auto bits = kube::scramble(stable_hash(seed)); text.size() < count; bits /= letters.size())
    text += letters[bits % letters.size()];
  return text;
}

/// The pods that ran side by side in one period.
struct Generation {
  /// Their ReplicaSet or Job, if they have one.
  std::string maker;
  std::vector<std::string> pods;
  Duration oldest;
  Duration youngest;
};

Generation generation_of(const WorkloadPast& workload, std::int64_t number, Time end) {
  const auto& name = workload.key.name;
  Generation made{.oldest = std::min(workload.length, (number + 1) * workload.period),
                  .youngest = number * workload.period};
  if (workload.kind == &kube::kinds::cron_job) {
    made.maker = fmt::format("{}-{}", name, (end - made.oldest).time_since_epoch() / 1min);
    made.pods = {made.maker + "-" + random_letters(made.maker, 5)};
    made.youngest = made.oldest - workload.run_takes;
    return made;
  }
  const auto seed = fmt::format("{} {}", workload.key, number);
  if (workload.kind == &kube::kinds::deployment) {
    const auto present = workload.pods.at(0).view();
    made.maker = number == 0 ? std::string{present.substr(0, present.rfind('-'))}
                             : fmt::format("{}-{}", name, random_letters(seed, 10));
  }
  const auto stem = (made.maker.empty() ? name.str() : made.maker).append("-").substr(0, 58);
  for (const auto& pod : workload.pods) {
    const bool keeps_name = number == 0 || workload.kind == &kube::kinds::stateful_set;
    made.pods.push_back(keeps_name ? pod.str()
                                   : stem + random_letters(fmt::format("{}{}", seed, pod), 5));
  }
  return made;
}

class PastWriter {
 public:
  PastWriter(const Prometheus& server, const Scraping& scraping)
      : writer_(server), scraping_(scraping) {}

  void add(const WorkloadPast& workload) {
    for (std::int64_t number = 0; number * workload.period < workload.length; ++number) {
      const auto generation = generation_of(workload, number, scraping_.end);
      if (scraping_.has_owners) add_owners(workload, generation);
      for (std::size_t pod = 0; pod < generation.pods.size(); ++pod)
        add_usage(workload, generation, pod);
    }
  }

  void flush() { writer_.flush(); }

 private:
  void add_copies(const std::string& metric, const SeriesLabels& labels,
                  std::span<const kube::Point> points) {
    for (auto copy : scraping_.copies) {
      copy.insert(labels.begin(), labels.end());
      writer_.add(metric, std::move(copy), points);
    }
  }

  void add_owners(const WorkloadPast& workload, const Generation& generation) {
    const std::array<kube::Point, 1> points{{{scraping_.end - generation.youngest, 1}}};
    const auto add = [&](const std::string& metric, const std::string& label,
                         const std::string& child, std::string_view kind,
                         const std::string& owner) {
      const SeriesLabels labels{{"namespace", workload.key.ns.str()},
                                {label, child},
                                {"owner_kind", std::string{kind}},
                                {"owner_name", owner},
                                {"owner_is_controller", "true"}};
      if (written_owners_.insert(labels).second) add_copies(metric, labels, points);
    };
    const bool is_job = workload.kind == &kube::kinds::cron_job;
    const auto& [maker, name] = std::pair{generation.maker, workload.key.name.str()};
    for (const auto& pod : generation.pods) {
      if (maker.empty()) {
        add("kube_pod_owner", "pod", pod, workload.kind->name, name);
      } else {
        add("kube_pod_owner", "pod", pod, is_job ? "Job" : "ReplicaSet", maker);
      }
    }
    if (maker.empty()) return;
    add(is_job ? "kube_job_owner" : "kube_replicaset_owner", is_job ? "job_name" : "replicaset",
        maker, workload.kind->name, name);
  }

  void add_usage(const WorkloadPast& workload, const Generation& generation, std::size_t pod) {
    const auto& names = scraping_.labels;
    for (const auto& [container, curve] : workload.containers) {
      PerResource<std::vector<kube::Point>> points;
      double cpu_seconds = 0;
      for (auto age = generation.oldest - scraping_.interval; age >= generation.youngest;
           age -= scraping_.interval) {
        const auto used = curve(age, pod);
        cpu_seconds += used.cpu * to_seconds(scraping_.interval);
        points.cpu.push_back({scraping_.end - age, cpu_seconds});
        points.memory.push_back({scraping_.end - age, std::round(used.memory)});
      }
      const SeriesLabels labels{{names.ns, workload.key.ns.str()},
                                {names.pod, generation.pods[pod]},
                                {names.container, container},
                                {"id", fmt::format("/kubepods/{}", generation.youngest / 1s)}};
      for (const auto resource : all_resources)
        add_copies(kube::PrometheusSettings{}.metric[resource], labels, points[resource]);
    }
  }

  RemoteWriter writer_;
  const Scraping& scraping_;
  std::set<SeriesLabels> written_owners_;
};

}  // namespace

void write_past(const Prometheus& server, std::span<const WorkloadPast> workloads,
                const Scraping& scraping) {
  PastWriter writer{server, scraping};
  for (const auto& workload : workloads) writer.add(workload);
  writer.flush();
}

UsageCurve steady(double cores, double mebibytes) {
  return [=](Duration, std::size_t) { return PerResource<double>{cores, mebibytes * mebibyte}; };
}

UsageCurve daily_wave(double peak_cores, double peak_mebibytes) {
  return [=](Duration age, std::size_t pod) {
    const double height =
        (1 + std::cos(2 * std::numbers::pi * to_seconds(age) / to_seconds(24h))) / 2;
    const auto bits = kube::scramble(static_cast<std::uint64_t>(age / 1s) * 31 + pod);
    const double noise = static_cast<double>(bits % 1000) / 1000;
    return PerResource<double>{
        peak_cores * (1 + 2 * height) / 3 * (1 - 0.2 * noise),
        peak_mebibytes * mebibyte * (0.85 + 0.15 * height) * (1 - 0.05 * noise)};
  };
}

}  // namespace plumb::sandbox
