#include "sizing/inventory/pod_owners.hpp"

#include "kube/base/scanner.hpp"

namespace plumb::sizing {
namespace {

namespace kinds = kube::kinds;

/// The API server cuts a generated name to this length before it adds the random part.
constexpr std::size_t longest_name_stem = 58;
constexpr std::size_t random_part_length = 5;
constexpr std::size_t longest_template_hash = 10;

kube::ObjectRef ref_to(const kube::Kind& kind, std::string_view name) {
  return {{}, Name{kind.name}, Name{name}};
}

/// What is before the last dash, and what is after it. The first is empty without a dash.
std::pair<std::string_view, std::string_view> split_last_part(std::string_view name) {
  const auto dash = name.rfind('-');
  if (dash == std::string_view::npos) return {{}, name};
  return {name.substr(0, dash), name.substr(dash + 1)};
}

bool is_number(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, kube::is_digit);
}

/// Kubernetes leaves vowels out of a hash. So the Job `web-migrate` is no revision of `web`.
bool may_be_template_hash(std::string_view text) {
  return text.size() >= 5 && text.size() <= longest_template_hash &&
         (text.find_first_of("aeiouy") == std::string_view::npos ||
          std::ranges::any_of(text, kube::is_digit));
}

/// The workloads that could have made a pod of that name, the most direct first.
std::vector<kube::ObjectRef> possible_makers_of(std::string_view pod) {
  std::vector<kube::ObjectRef> makers;
  const auto [stem, suffix] = split_last_part(pod);
  if (is_number(suffix)) makers.push_back(ref_to(kinds::stateful_set, stem));
  if (suffix.size() != random_part_length) return makers;
  for (const auto* const kind :
       {&kinds::replica_set, &kinds::daemon_set, &kinds::job, &kinds::replication_controller}) {
    makers.push_back(ref_to(*kind, stem));
  }
  const auto [top, middle] = split_last_part(stem);
  if (is_number(middle)) {
    // A CronJob names a Job after its minute, and an indexed Job adds the pod's index.
    constexpr std::size_t digits_of_a_minute = 8;
    const auto [cron_job, minute] = split_last_part(top);
    makers.push_back(
        ref_to(middle.size() < digits_of_a_minute ? kinds::job : kinds::cron_job, top));
    if (is_number(minute)) makers.push_back(ref_to(kinds::cron_job, cron_job));
  }
  if (may_be_template_hash(middle)) {
    makers.push_back(ref_to(kinds::deployment, top));
    makers.push_back({{}, Name{"Rollout"}, Name{top}});
  }
  return makers;
}

}  // namespace

PodOwners::PodOwners(const OwnerTree& tree) {
  for (const auto& [grouped, owner] : tree.owners()) {
    const auto ref = without_group(grouped);
    if (const auto* const parent = owner.parent()) add(ref, without_group(*parent));
    for (const auto& pod : owner.pods) add(ref_to(kinds::pod, pod->meta.key.name.view()), ref);
    if (!owner.workload && owner.owns_nothing()) continue;
    workloads_.insert(ref);
    const bool has_maker = owner.parent() && (ref.kind == "ReplicaSet" || ref.kind == "Job");
    if (!has_maker && ref.name.view().size() + longest_template_hash + 2 > longest_name_stem)
      long_named_.push_back(ref);
  }
}

void PodOwners::add(const kube::ObjectRef& child, const kube::ObjectRef& owner) {
  if (auto& known = owners_[child]; known.kind.empty()) known = owner;
}

void PodOwners::climb(std::vector<kube::ObjectRef>& chain) const {
  while (std::ssize(chain) <= OwnerTree::longest_chain) {
    const auto found = owners_.find(chain.back());
    if (found == owners_.end() || found->second.kind.empty()) return;
    chain.push_back(found->second);
  }
}

std::vector<kube::ObjectRef> PodOwners::ancestors_of(const Name& pod) const {
  std::vector chain{ref_to(kinds::pod, pod.view())};
  climb(chain);
  const auto& top = chain.back();
  const bool may_have_owner = top.kind == "Pod" || top.kind == "ReplicaSet" || top.kind == "Job";
  if (may_have_owner && !owners_.contains(top) && !exists(top)) {
    if (const auto named = workload_named_in(pod.view())) {
      chain.push_back(*named);
      climb(chain);
    }
  }
  chain.erase(chain.begin());
  return chain;
}

std::optional<kube::ObjectRef> PodOwners::workload_named_in(std::string_view pod) const {
  for (auto& maker : possible_makers_of(pod)) {
    if (exists(maker)) return std::move(maker);
  }
  if (pod.size() != longest_name_stem + random_part_length) return std::nullopt;
  return workload_with_cut_name(pod.substr(0, longest_name_stem));
}

/// Nothing if two workloads give the same stem.
std::optional<kube::ObjectRef> PodOwners::workload_with_cut_name(std::string_view stem) const {
  std::optional<kube::ObjectRef> found;
  for (const auto& workload : long_named_) {
    const auto prefix = pod_name_prefix(workload.name);
    if (!stem.starts_with(prefix) || stem.find('-', prefix.size()) != std::string_view::npos)
      continue;
    if (std::exchange(found, workload)) return std::nullopt;
  }
  return found;
}

std::string pod_name_prefix(const Name& workload) {
  return (workload.str() + "-").substr(0, longest_name_stem);
}

}  // namespace plumb::sizing
