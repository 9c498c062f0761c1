#include "kube/api/dry_run_vpa.hpp"

#include "kube/api/encode.hpp"
#include "kube/api/object.hpp"

namespace plumb::kube {

std::string encode_dry_run_vpa(const Name& ns, const StringMap& labels) {
  auto vpa = new_object(kinds::vpa, {ns, {}});
  vpa["metadata"].erase("name");
  vpa["metadata"]["generateName"] = "plumb-probe-";
  for (const auto& [key, value] : labels) vpa["metadata"]["labels"][key.str()] = value.view();
  vpa["spec"]["targetRef"] = {
      {"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", "plumb-probe"}};
  return to_text(vpa);
}

bool dry_run_vpa_was_mutated(std::string_view created) {
  const auto vpa = parse_as<VpaPtr>(kinds::vpa, created);
  return vpa && (*vpa)->spec.stated_mode;
}

}  // namespace plumb::kube
