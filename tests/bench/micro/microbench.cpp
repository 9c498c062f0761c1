#include <benchmark/benchmark.h>

#include "kube/base/json.hpp"
#include "kube/client/read_file.hpp"
#include "kube/client/usage_requests.hpp"
#include "sizing/admission/admission.hpp"
#include "sizing/recommender/recommend.hpp"
#include "tests/bench/usage_model.hpp"

namespace plumb::bench {
namespace {

constexpr Time epoch{std::chrono::sys_days{std::chrono::year{2026} / 1 / 1}};

/// One of the fleet's pods, as the API server returned it.
std::string pod_text() {
  return kube::read_file(PLUMB_SOURCE_DIR "/tests/bench/micro/pod.json").value();
}

sizing::WorkloadHistory eight_days() {
  sizing::WorkloadHistory history;
  for (const auto name : container_names)
    history[Name{name}] = UsageModel{}.history(Name{name}, epoch);
  return history;
}

void decode_pod(benchmark::State& state) {
  const auto text = pod_text();
  while (state.KeepRunning())
    benchmark::DoNotOptimize(kube::decode(text, kube::decode_pod).value());
  state.SetBytesProcessed(state.iterations() * std::ssize(text));
}

void decode_usage(benchmark::State& state) {
  std::vector<std::string> items(1000);
  for (std::size_t pod = 0; pod < items.size(); ++pod) {
    items[pod] = fmt::format(
        R"({{"metadata":{{"name":"app-{}","namespace":"fleet"}},"timestamp":"{}","window":"15s",)"
        R"("containers":[{{"name":"server","usage":{{"cpu":"201734112n","memory":"409612Ki"}}}}]}})",
        pod, kube::format_time(epoch));
  }
  const auto list = fmt::format(R"({{"items":[{}]}})", fmt::join(items, ","));
  while (state.KeepRunning()) {
    kube::PodMetricsReader reader;
    if (!reader.consume(list) || reader.take().size() != items.size()) {
      state.SkipWithError("the list was not read");
    }
  }
  state.SetItemsProcessed(state.iterations() * std::ssize(items));
}

void ingest_sample(benchmark::State& state) {
  UsageModel model;
  const sizing::HistoryRules rules;
  auto history = model.history(Name{"server"}, epoch);
  std::vector<sizing::Sample> samples(1024);
  for (std::size_t index = 0; index < samples.size(); ++index) {
    samples[index] = {kube::PodId{index % 3}, history.name(), {}, model.next()};
  }
  auto at = epoch;
  for (std::size_t index = 0; state.KeepRunning(); ++index) {
    auto& sample = samples[index % samples.size()];
    sample.at = at += 1s;
    if (!history.add(sample, rules)) state.SkipWithError("a sample was taken for a repeat");
  }
}

void estimate(benchmark::State& state) {
  const auto history = eight_days();
  const sizing::VpaView view{std::make_shared<const kube::Vpa>()};
  const sizing::RecommenderRules rules;
  while (state.KeepRunning()) benchmark::DoNotOptimize(sizing::recommend(history, view, rules));
}

/// From the bytes of a review to the bytes of its answer.
void admit_pod(benchmark::State& state) {
  kube::Vpa vpa;
  vpa.status.recommendation =
      sizing::recommend(eight_days(), {std::make_shared<const kube::Vpa>()}, {});
  const auto body = fmt::format(
      R"({{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{{"uid":"1",)"
      R"("requestKind":{{"group":"","version":"v1","kind":"Pod"}},)"
      R"("resource":{{"group":"","version":"v1","resource":"pods"}},"namespace":"fleet",)"
      R"("operation":"CREATE","object":{}}}}})",
      pod_text());
  while (state.KeepRunning()) {
    const auto review = kube::decode_review(body).value();
    const auto verdict = sizing::admit_pod(std::get<kube::Pod>(review.subject), vpa, {}, {});
    if (verdict.outcome != kube::Verdict::Outcome::applied) state.SkipWithError("it was not sized");
    benchmark::DoNotOptimize(encode_response(review, verdict));
  }
}

BENCHMARK(decode_pod);
BENCHMARK(decode_usage);
BENCHMARK(ingest_sample);
BENCHMARK(estimate);
BENCHMARK(admit_pod);

}  // namespace
}  // namespace plumb::bench
