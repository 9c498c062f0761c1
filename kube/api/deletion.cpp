#include "kube/api/deletion.hpp"

#include "kube/api/encode.hpp"

namespace plumb::kube {

std::string encode_eviction(const Metadata& pod, bool only_this_version) {
  auto eviction = new_object({"policy", "v1", "evictions", "Eviction"}, pod.key);
  eviction["deleteOptions"]["preconditions"]["uid"] = pod.uid.view();
  if (only_this_version)
    eviction["deleteOptions"]["preconditions"]["resourceVersion"] = pod.version;
  return to_text(eviction);
}

std::string encode_deletion(const Metadata& object) {
  nlohmann::json options;
  options["preconditions"] = {{"uid", object.uid.view()}, {"resourceVersion", object.version}};
  return to_text(options);
}

}  // namespace plumb::kube
