#include "sizing/proportional/settled_use.hpp"

#include <span>

#include "sizing/base/amounts.hpp"
#include "sizing/history/evidence.hpp"
#include "sizing/proportional/leak.hpp"
#include "sizing/proportional/size_comparison.hpp"

namespace plumb::sizing {
namespace {

using enum kube::Certainty;
using kube::SettledUse;
using Used = PerResource<Amount>;

/// Surges are rare, so an entry lasts long. A new release may need less, so it does not last for
/// ever, and a later visit to its size replaces it sooner.
constexpr Duration entry_lasts = 24h * 90;
constexpr Duration entry_is_replaced_after = 24h * 30;

Used highest_use(const Used& a, const Used& b) {
  return {std::max(a.cpu, b.cpu), std::max(a.memory, b.memory)};
}

/// Fixed classes keep an entry from following a cluster that grows slowly.
bool has_same_entry(const ClusterSize& a, const ClusterSize& b) {
  const auto [of_a, of_b] = std::pair{classes_of(a, 1.1), classes_of(b, 1.1)};
  return of_a[Unit::node] == of_b[Unit::node] &&
         (of_a[Unit::pod] == of_b[Unit::pod] ||
          (a[Unit::pod] && b[Unit::pod] && std::max(*a[Unit::pod], *b[Unit::pod]) <= 10));
}

void add_entry(std::vector<SettledUse>& entries, const SettledUse& fresh) {
  std::erase_if(entries, [&](const auto& one) { return fresh.since - one.since > entry_lasts; });
  const auto known = std::ranges::find_if(
      entries, [&](const SettledUse& one) { return has_same_entry(one.size, fresh.size); });
  if (known == entries.end()) {
    entries.push_back(fresh);
  } else if (fresh.certainty > known->certainty ||
             (fresh.certainty == known->certainty &&
              (fresh.certainty == may_be_left_over ||
               fresh.since - known->since > entry_is_replaced_after))) {
    *known = fresh;
  } else if (fresh.certainty == measured) {
    if (fresh.used.memory > known->used.memory) known->peak_at = fresh.peak_at;
    known->size = highest_counts(known->size, fresh.size);
    known->used = highest_use(known->used, fresh.used);
  }
  if (entries.size() <= kube::most_sizes_recorded) return;
  const auto worth = [&](std::size_t index) {
    return std::pair{entries[index].certainty, entries[index].used.memory};
  };
  const auto [first, second] = closest_pair(entries);
  const auto dropped = worth(first) < worth(second) ? first : second;
  entries.erase(entries.begin() + static_cast<std::ptrdiff_t>(dropped));
}

void add_period(std::vector<SettledUse>& entries, const kube::UsageBySize& record) {
  if (record.steady.reads < reads_to_settle) return;
  auto use = record.steady.use;
  if (record.leak) {
    use.used.memory = record.steady.without_leak;
    use.peak_at = std::min(use.since, record.leak->began);
    if (record.leak->began < use.since) use.certainty = std::min(use.certainty, leak_subtracted);
  }
  add_entry(entries, use);
}

void note_recent_size(std::vector<kube::RecentSize>& sizes, const BusiestRead& read) {
  constexpr std::size_t most_recent_sizes = 16;
  kube::RecentSize fresh{read.size, read.at};
  std::erase_if(sizes,
                [&](const auto& one) { return read.at - one.until >= memory_is_released_within; });
  for (; !sizes.empty() && !is_smaller(read.size, sizes.back().size); sizes.pop_back())
    fresh.size = highest_counts(fresh.size, sizes.back().size);
  sizes.push_back(fresh);
  if (sizes.size() <= most_recent_sizes) return;
  const auto [first, second] = closest_pair(sizes);
  sizes[second].size = highest_counts(sizes[second].size, sizes[first].size);
  sizes.erase(sizes.begin() + static_cast<std::ptrdiff_t>(first));
}

bool has_just_shrunk(const kube::UsageBySize& record, const ClusterSize& size) {
  return larger_size_within(memory_is_released_within, record, size).has_value();
}

/// Prometheus shows a restart only as a fall in memory. A running process gives back less at once.
bool looks_restarted(const kube::UsageBySize& record, const BusiestRead& read) {
  return record.steady.reads >= reads_to_settle && !has_just_shrunk(record, read.size) &&
         is_about_same(read.size, record.steady.first_size) && !record.last_reads.empty() &&
         read.used.memory < times(record.last_reads.back().memory, 0.6);
}

void count_settled_read(kube::UsageBySize& record, const BusiestRead& read, Time earlier_read) {
  auto& steady = record.steady;
  auto& use = steady.use;
  const auto settled = steady.reads - reads_to_settle + 1;
  const auto reads = std::span{record.last_reads}.last(
      std::min(record.last_reads.size(), static_cast<std::size_t>(settled)));
  const bool follows_shrink = has_just_shrunk(record, read.size);
  if (settled == 1 || follows_shrink || use.certainty == may_be_left_over) {
    use = {read.size, {}, use.since, follows_shrink ? may_be_left_over : measured, read.at};
    for (const auto& used : reads) use.used = highest_use(use.used, used);
    if (follows_shrink) steady.without_leak = {};
  } else if (reads.size() > 1) {
    // Usage can rise just before the counts do, so a read counts once the next has the same size.
    const auto& confirmed = reads[reads.size() - 2];
    if (confirmed.memory > use.used.memory) use.peak_at = earlier_read;
    use.used = highest_use(use.used, confirmed);
    use.size = highest_counts(use.size, read.size);
  }
  if (read.used.memory == Amount{}) return;
  if (record.leak && (steady.without_leak == Amount{} || record.leak->began < use.since)) {
    // The noise of a reading grows with the leak, so this is the mean of them all.
    const auto count = steady.without_leak == Amount{} ? 1 : settled;
    const auto rest = without_leak(*record.leak, read.used.memory, read.at);
    steady.without_leak.value += (rest.value - steady.without_leak.value) / count;
  }
  watch_for_leak(record, {read.at, read.used.memory, read.size});
}

}  // namespace

std::optional<ClusterSize> larger_size_within(Duration span, const kube::UsageBySize& record,
                                              const ClusterSize& size) {
  auto largest = size;
  for (const auto& [earlier, until] : record.recent_sizes) {
    if (record.last_read - until < span) largest = highest_counts(largest, earlier);
  }
  return is_smaller(size, largest) ? std::optional{largest} : std::nullopt;
}

bool note_read(kube::UsageBySize& record, BusiestRead read) {
  read.at = std::chrono::floor<std::chrono::seconds>(read.at);
  auto& steady = record.steady;
  const bool had_leak = record.leak.has_value();
  note_recent_size(record.recent_sizes, read);
  const bool has_restarted = read.follows_restart || looks_restarted(record, read);
  if (steady.reads == 0 || !is_about_same(read.size, steady.first_size)) {
    add_period(record.settled, record);
    note_earlier_growth(record);
    steady = {.first_size = read.size, .use = {.since = read.at}};
  } else if (steady.reads >= reads_to_settle && read.at - steady.use.since > evidence_lasts &&
             !record.leak) {
    add_period(record.settled, record);
    steady.use = {.size = read.size, .used = read.used, .since = read.at, .peak_at = read.at};
  }
  if (has_restarted) {
    forget_leaked_memory(record, read.at);
    // The last read waits to be counted, and has the leak in it.
    if (record.leak) record.last_reads.clear();
  }
  record.last_reads.push_back(read.used);
  if (std::ssize(record.last_reads) > reads_to_settle)
    record.last_reads.erase(record.last_reads.begin(), record.last_reads.end() - reads_to_settle);
  const auto earlier_read = std::exchange(record.last_read, read.at);
  record.process = read.process;
  ++record.revision;
  if (++steady.reads >= reads_to_settle) count_settled_read(record, read, earlier_read);
  return steady.reads == reads_to_settle || record.leak.has_value() != had_leak;
}

std::vector<SettledUse> settled_use(const kube::UsageBySize& record) {
  auto entries = record.settled;
  if (record.leak) subtract_leak(*record.leak, entries);
  add_period(entries, record);
  return entries;
}

}  // namespace plumb::sizing
