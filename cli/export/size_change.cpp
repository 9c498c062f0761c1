#include "cli/export/size_change.hpp"

#include "sizing/base/amounts.hpp"
#include "sizing/base/conditions.hpp"
#include "sizing/limits/violation.hpp"

namespace plumb::cli::exporting {
namespace {

constexpr std::int64_t one_mebibyte = std::int64_t{1} << 20;

/// The coarsest first. A finer one is for a pod that is at a bound.
enum class Grain : std::uint8_t { readable, whole_units, exact };

bool is_rounding_of(Amount rounded, Amount amount) {
  return rounded >= amount && 100 * Int128{rounded.value} <= 105 * Int128{amount.value};
}

Amount rounded_to_first(Amount amount, std::int64_t unit, std::initializer_list<int> steps) {
  for (const auto step : steps) {
    const auto rounded = sizing::rounded_up(amount, {step * unit});
    if (is_rounding_of(rounded, amount)) return rounded;
  }
  return amount;
}

Amount rounded_at(Grain grain, Resource resource, Amount amount) {
  if (grain == Grain::readable) return readable_above(resource, amount);
  const bool rounds = grain == Grain::whole_units && resource == Resource::memory;
  return rounds ? rounded_to_first(amount, one_mebibyte, {1}) : amount;
}

bool is_worth_a_restart(Amount has, Amount wanted, double least_share) {
  if (wanted.value <= 0 || is_rounding_of(has, wanted)) return false;
  return static_cast<double>(std::abs(wanted.value - has.value)) >=
         least_share * static_cast<double>(has.value);
}

/// Works out the changes of one resource, in all containers of a pod.
class ResourceChange {
 public:
  ResourceChange(const kube::Pod& pod, const Workload& workload, Resource resource)
      : pod_(pod), view_(*workload.view), sizes_(workload.sizes), resource_(resource) {}

  Result<QuantityChanges> find(const StatedResources& stated, double least_share) const {
    std::optional<sizing::Violation> violation;
    for (const auto grain : {Grain::readable, Grain::whole_units, Grain::exact}) {
      // A larger pod might fit no node.
      if (grain == Grain::readable && is_capped_by_node()) continue;
      QuantityChanges changes;
      std::vector<kube::ContainerChange> to_pod;
      for (std::size_t index = 0; index < pod_.containers.size(); ++index) {
        const auto& container = pod_.containers[index];
        if (stated.contains(container.name) && is_due(container, least_share))
          to_pod.push_back({index, add_changes(container, grain, changes)});
      }
      violation = sizing::find_violation(pod_, to_pod, *view_.limits);
      if (changes.empty() || !violation || violation->resource != resource_) return changes;
    }
    return fail("{}", describe(*violation));
  }

 private:
  bool is_capped_by_node() const {
    const auto* const capped = sizing::find_condition(view_.vpa->status, "CappedByNodeSize");
    return capped && capped->status == "True";
  }

  /// With the defaults that a pod would get.
  kube::Allocation in_effect(const kube::Container& container) const {
    auto has = kube::allocations_of(container.spec)[resource_];
    if (has.request.value <= 0)
      has.request = kube::amount_in(view_.limits->default_request, resource_);
    if (has.limit.value <= 0) has.limit = kube::amount_in(view_.limits->default_limit, resource_);
    return has;
  }

  bool is_due(const kube::Container& container, double least_share) const {
    const auto has = in_effect(container);
    const auto wanted = sizes_.of(container.name)[resource_];
    return is_worth_a_restart(has.request, wanted.request, least_share) ||
           is_worth_a_restart(has.limit, wanted.limit, least_share);
  }

  /// A request that equals its limit still does, and one that is below it stays below.
  kube::Allocation rounded(const kube::Container& container, Grain grain) const {
    const auto has = in_effect(container);
    const auto wanted = sizes_.of(container.name)[resource_];
    const auto most =
        kube::amount_in(view_.vpa->spec.policy_for(container.name).max_allowed, resource_);
    const auto round = [&](Amount amount, Amount present, Amount highest) {
      for (const auto one : {present, rounded_at(grain, resource_, amount),
                             rounded_at(std::max(grain, Grain::whole_units), resource_, amount)}) {
        if (is_rounding_of(one, amount) && (highest < amount || one <= highest)) return one;
      }
      return amount;
    };
    if (wanted.request == wanted.limit) {
      const auto both = round(wanted.limit, has.limit, most);
      return {both, both};
    }
    const auto limit = wanted.limit.value > 0 ? round(wanted.limit, has.limit, {}) : has.limit;
    auto highest = limit > wanted.request ? Amount{limit.value - 1} : limit;
    if (most >= wanted.request && (highest.value <= 0 || most < highest)) highest = most;
    return {round(wanted.request, has.request, highest), limit};
  }

  /// Returns what the container then has.
  kube::Requirements add_changes(const kube::Container& container, Grain grain,
                                 QuantityChanges& changes) const {
    kube::Allocations size;
    size[resource_] = rounded(container, grain);
    const bool sets_limit = sizes_.of(container.name)[resource_].limit.value > 0;
    auto resources = container.spec;
    for (const auto field : kube::size_fields) {
      if (field.resource != resource_ || (!field.is_request() && !sets_limit)) continue;
      auto& quantity = (field.is_request() ? resources.requests : resources.limits)[resource_];
      if (quantity && kube::amount_of(resource_, *quantity) == field(size)) continue;
      changes.push_back(
          {container.name, field, quantity, kube::quantity_of(resource_, field(size))});
      quantity = changes.back().to;
    }
    return resources;
  }

  const kube::Pod& pod_;
  const sizing::VpaView& view_;
  const kube::Sizes& sizes_;
  Resource resource_;
};

void add_hpa_cautions(const QuantityChange& change, const Workload& workload,
                      std::vector<std::string>& cautions) {
  const auto& view = *workload.view;
  for (const auto& scaling : view.hpas) {
    const auto divides_by_it = [&](const kube::HpaMetric& metric) {
      return metric.is_utilization() && metric.resource == change.field.resource &&
             metric.counts(change.container);
    };
    if (!change.field.is_request() ||
        std::ranges::none_of(scaling.hpa->spec.metrics, divides_by_it))
      continue;
    cautions.push_back(fmt::format(
        "the HorizontalPodAutoscaler {} scales on a share of the {} request of container {}, {}",
        scaling.hpa->meta.key.name, name_of(change.field.resource), change.container,
        view.settings->hpa_mode == sizing::HpaMode::fit && !workload.is_pinned
            ? "and the new request is the one that Plumb has fitted to it"
            : "so the new request changes when it scales"));
  }
}

}  // namespace

StatedResources stated_in(const kube::Pod& pod) {
  StatedResources stated;
  for (const auto& container : pod.containers) stated[container.name] = container.spec;
  return stated;
}

std::string QuantityChange::str() const {
  return fmt::format("{} {} {} → {}", name_of(field.resource),
                     field.is_request() ? "request" : "limit", from ? from->str() : "none", to);
}

Amount readable_above(Resource resource, Amount amount) {
  if (resource == Resource::cpu) return rounded_to_first(amount, 1, {1000, 500, 100, 50, 10, 5});
  const auto rounded =
      rounded_to_first(amount, one_mebibyte, {1024, 512, 256, 128, 100, 64, 50, 32, 16, 10, 5, 1});
  return rounded.value % one_mebibyte == 0 ? rounded : rounded_to_first(amount, 1024, {100, 1});
}

Result<QuantityChanges> changes_to(const StatedResources& stated, const Workload& workload,
                                   double least_share) {
  auto pod = workload.live.pod;
  for (auto& container : pod.containers.edit()) {
    if (const auto own = stated.find(container.name); own != stated.end())
      container.spec = own->second;
  }
  QuantityChanges all;
  for (const auto resource : all_resources) {
    const auto changes = ResourceChange{pod, workload, resource}.find(stated, least_share);
    if (!changes) return fail(changes.error());
    all.insert(all.end(), changes->begin(), changes->end());
  }
  std::ranges::stable_sort(all, {}, &QuantityChange::container);
  return all;
}

std::vector<std::string> cautions_on(const QuantityChanges& changes, const Workload& workload) {
  const auto& view = *workload.view;
  std::vector<std::string> cautions;
  for (const auto& change : changes) {
    add_hpa_cautions(change, workload, cautions);
    const auto resource = change.field.resource;
    if (change.field.is_request() &&
        view.settings->limits[resource].type == sizing::LimitRule::Type::none &&
        workload.live.pod.find(change.container)->spec.limits[resource]) {
      cautions.push_back(
          fmt::format("Plumb removes the {} limit of container {}, and the template keeps it",
                      name_of(resource), change.container));
    }
  }
  return cautions;
}

}  // namespace plumb::cli::exporting
