#include "cli/replay/rounds.hpp"

#include "sizing/inventory/vpa_view.hpp"

namespace plumb::cli {

void Rounds::CommonGap::add(Duration gap) {
  Duration grain = 1min;
  if (gap < 1000s) grain = 10s;
  if (gap < 100s) grain = 1s;
  const auto rounded = std::max(grain, (gap + grain / 2) / grain * grain);
  if (const auto count = ++counts_[rounded]; count > highest_count_) {
    highest_count_ = count;
    usual_ = rounded;
  }
}

Result<bool> Rounds::is_new(const Reading& reading) const {
  if (round_.readings.empty()) return true;
  if (const auto own = last_.find(reading.pod);
      own != last_.end() && own->second.reading.at == reading.at) {
    if (own->second.reading == reading) return false;
    if (!reading.pod.empty()) {
      return fail("has two different samples of the pod {:?} at {}; add a column of containers",
                  reading.pod.view(), kube::format_time(reading.at));
    }
    return fail("has two different samples at {}; give each pod and container a name of its own",
                kube::format_time(reading.at));
  }
  if (reading.at >= round_.end()) return true;
  return fail("goes back in time, from {} to {}; sort its samples by time",
              kube::format_time(round_.end()), kube::format_time(reading.at));
}

bool Rounds::is_after_round(const Reading& reading) const {
  if (!is_open_) return false;
  const auto own = last_.find(reading.pod);
  return (own != last_.end() && own->second.round == number_) ||
         reading.at - round_.start() >= round_.interval;
}

void Rounds::add(const Reading& reading) {
  const auto [own, is_new_pod] = last_.try_emplace(reading.pod);
  if (!is_new_pod) within_pods_.add(reading.at - own->second.reading.at);
  if (!std::exchange(is_open_, true)) {
    if (number_++ > 0 && !within_pods_.usual()) between_rounds_.add(reading.at - round_.start());
    round_.readings.clear();
    round_.have_pods_changed = false;
  }
  own->second = {reading, number_};
  round_.readings.push_back(reading);
  round_.interval = within_pods_.usual().value_or(between_rounds_.usual().value_or(1min));
  if (!is_new_pod) return;
  round_.pods.emplace(reading.pod, number_ > 1 ? reading.at : Time{});
  round_.have_pods_changed = true;
}

void Rounds::close() {
  is_open_ = false;
  // Until a pod has had two readings, the wait for its next one is not known.
  const Duration longest_silence =
      within_pods_.usual() ? std::max(sizing::longest_cache_lag, 2 * round_.interval) : 24h;
  std::erase_if(last_, [&](const auto& pod) {
    if (round_.start() - pod.second.reading.at < longest_silence) return false;
    round_.pods.erase(pod.first);
    round_.have_pods_changed = true;
    return true;
  });
}

}  // namespace plumb::cli
