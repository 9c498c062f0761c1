#include "kube/api/lease.hpp"

#include "kube/api/encode.hpp"
#include "kube/base/json.hpp"

namespace plumb::kube {

Lease decode_lease(const Json& object) {
  const auto spec = object["spec"];
  return {.meta = decode_metadata(object["metadata"]),
          .spec = {.holder = spec["holderIdentity"].str(),
                   .duration = spec["leaseDurationSeconds"].seconds().value_or(0s),
                   .acquired = spec["acquireTime"].time(),
                   .renewed = spec["renewTime"].time(),
                   .transitions = spec["leaseTransitions"].integer().value_or(0)},
          .metadata_as_read = object["metadata"].dump()};
}

std::string encode_lease(const ObjectKey& key, const LeaseSpec& spec, const Lease* stored) {
  auto object = new_object(kinds::lease, key);
  if (stored) object["metadata"] = nlohmann::json::parse(stored->metadata_as_read);
  auto& fields = object["spec"];
  fields["holderIdentity"] = spec.holder;
  fields["leaseDurationSeconds"] = spec.duration.count();
  fields["leaseTransitions"] = spec.transitions;
  if (spec.acquired) fields["acquireTime"] = format_micro_time(*spec.acquired);
  if (spec.renewed) fields["renewTime"] = format_micro_time(*spec.renewed);
  return to_text(object);
}

}  // namespace plumb::kube
