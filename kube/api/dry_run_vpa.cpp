#include "kube/api/dry_run_vpa.hpp"

#include <algorithm>

#include "kube/api/encode.hpp"
#include "kube/api/kinds.hpp"
#include "kube/base/json.hpp"
#include "kube/base/text.hpp"

namespace plumb::kube {

std::string encode_dry_run_vpa(const Name& ns, const StringMap& labels) {
  auto vpa = new_object(kinds::vpa, {ns, {}});
  vpa["metadata"].erase("name");
  vpa["metadata"]["generateName"] = "plumb-probe-";
  for (const auto& [key, value] : labels) vpa["metadata"]["labels"][key.str()] = value.view();
  vpa["metadata"]["annotations"][std::string{answered_by_annotation}] = "";
  vpa["spec"]["targetRef"] = {
      {"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", "plumb-probe"}};
  return to_text(vpa);
}

bool dry_run_vpa_was_mutated(std::string_view created, const Name& installation) {
  const auto was_mutated = decode(created, [&](const Json& vpa) {
    if (installation.empty()) return !vpa["spec"]["updatePolicy"]["updateMode"].text().empty();
    const auto answers = split(vpa["metadata"]["annotations"][answered_by_annotation].text(), " ");
    return std::ranges::count(answers, installation.view()) > 0;
  });
  return was_mutated.value_or(false);
}

bool dry_run_vpa_names_an_installation(std::string_view created) {
  const auto names_one = decode(created, [](const Json& vpa) {
    return !vpa["metadata"]["annotations"][answered_by_annotation].text().empty();
  });
  return names_one.value_or(false);
}

}  // namespace plumb::kube
