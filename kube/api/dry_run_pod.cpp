#include "kube/api/dry_run_pod.hpp"

#include "kube/api/encode.hpp"
#include "kube/api/object.hpp"

namespace plumb::kube {

std::string encode_dry_run_pod(const Name& ns, const StringMap& labels) {
  auto probe = new_object(kinds::vpa, {ns, {}});
  probe["metadata"].erase("name");
  probe["metadata"]["generateName"] = "plumb-probe-";
  for (const auto& [key, value] : labels) probe["metadata"]["labels"][key.str()] = value.view();
  probe["spec"]["targetRef"] = {
      {"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", "plumb-probe"}};
  return to_text(probe);
}

bool dry_run_pod_was_mutated(std::string_view created) {
  const auto vpa = parse_as<VpaPtr>(kinds::vpa, created);
  return vpa && (*vpa)->spec.stated_mode;
}

}  // namespace plumb::kube
