#include "kube/base/json.hpp"
#include "sizing/admission/admission.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace plumb::fuzz {
namespace {

kube::Verdict verdict_on(const kube::Review& review) {
  if (const auto* const pod = std::get_if<kube::Pod>(&review.subject)) {
    const kube::ResourceList target{kube::Quantity::from_milli(587),
                                    kube::Quantity::from_units(1 << 28)};
    const kube::Vpa vpa{.spec = {.boost = kube::StartupBoost{kube::CpuBoost{.factor = 2}}},
                        .status = {.recommendation = kube::Recommendation{{Name{"app"}, target}}}};
    const sizing::NamespaceLimits limits{.pod = {.max = {kube::Quantity::from_units(2)}}};
    auto verdict = sizing::admit_pod(*pod, vpa, limits, {});
    require(!std::holds_alternative<kube::Denial>(verdict.action), "a pod is never denied");
    return verdict;
  }
  if (const auto* const change = std::get_if<kube::VpaChange>(&review.subject)) {
    return sizing::admit_vpa(*change, {.gates = {true, true, true}});
  }
  const auto* const broken = std::get_if<kube::UndecodableObject>(&review.subject);
  return broken ? sizing::admit_undecodable(*broken) : kube::Verdict{};
}

}  // namespace

void try_input(std::string_view input) {
  const auto review = kube::decode_review(input);
  if (!is_accepted(review)) return;
  const auto uid =
      kube::decode(kube::encode_response(*review, verdict_on(*review)),
                   [](const kube::Json& json) { return json["response"]["uid"].str(); });
  require(uid == review->uid, "the answer is JSON that names the review");
}

}  // namespace plumb::fuzz
