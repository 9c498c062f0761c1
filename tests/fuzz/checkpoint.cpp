#include "kube/api/object.hpp"
#include "sizing/estimators/container_estimator.hpp"
#include "sizing/recommender/estimator_factories.hpp"
#include "tests/fuzz/fuzz.hpp"

void plumb::fuzz::try_input(std::string_view input) {
  const auto parse = [](std::string_view text) {
    return kube::parse_as<kube::CheckpointPtr>(kube::kinds::checkpoint, text);
  };
  const auto stored = parse(input);
  if (!is_accepted(stored)) return;

  constexpr Time now{1'767'268'860s};
  const sizing::HistoryRules rules;
  const Name name{"app"};
  sizing::ContainerHistory history{name, (*stored)->history};
  if (const auto& state = (*stored)->history.estimator_state) {
    for (const auto estimator : sizing::all_estimators)
      sizing::make_estimator(estimator, sizing::ContainerHistory{name}, rules)
          ->restore(state->text);
  }
  const auto restored = history.save(now);
  history.add({kube::PodId{42}, name, now, {Amount{500}, Amount{1 << 28}}}, rules);
  const sizing::Oom oom{kube::PodId{7}, name, now, {{1 << 30}}};
  if (const auto peak = history.memory().bump_for(oom, rules))
    history.memory().add(oom, *peak, rules);
  const auto peaks = history.memory().histogram(rules);
  require(peaks.percentile(0.5) <= peaks.percentile(0.95), "percentiles rise");
  require(history.confidence(24h) >= 0, "confidence is a number");
  history.memory().retain([](const auto& window) { return window.pod == kube::PodId{42}; }, rules);

  for (const auto& saved : {restored, history.save(now)}) {
    const auto again = parse(kube::encode_checkpoint({.history = saved}));
    require(again && (*again)->defect.empty(), "what is saved can be read");
    require((*again)->history.sample_count == saved.sample_count, "the count is kept");
    require((*again)->history.histograms.cpu.buckets == saved.histograms.cpu.buckets,
            "the weights are kept");
  }
}
