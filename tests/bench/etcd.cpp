#include "tests/bench/etcd.hpp"

#include "kube/base/base64.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::bench {
namespace {

constexpr std::size_t puts_per_transaction = 100;

std::string storage_key(const kube::Kind& kind, const kube::ObjectKey& key) {
  if (&kind == &kube::kinds::node)
    return kube::encode_base64("/registry/minions/" + key.name.str());
  const bool is_custom = kind.group == kube::kinds::vpa.group;
  const auto folder = is_custom ? fmt::format("{}/", kind.group) : "";
  return kube::encode_base64(fmt::format("/registry/{}{}/{}", folder, kind.plural, key));
}

}  // namespace

std::string Etcd::take(const kube::Kind& kind, const kube::ObjectKey& key) const {
  const auto deleted =
      client_.create("/v3/kv/deleterange", {{"key", storage_key(kind, key)}, {"prev_kv", true}});
  return sandbox::must(
      kube::decode_base64(deleted.at("prev_kvs").at(0).at("value").get<std::string>()));
}

void Etcd::put(const kube::Kind& kind, const kube::ObjectKey& key, std::string_view bytes) {
  puts_.push_back(fmt::format(R"({{"request_put":{{"key":"{}","value":"{}"}}}})",
                              storage_key(kind, key), kube::encode_base64(bytes)));
  if (puts_.size() == puts_per_transaction) flush();
}

void Etcd::flush() {
  const auto response =
      client_.send({.method = kube::Method::post,
                    .path = "/v3/kv/txn",
                    .body = fmt::format(R"({{"success":[{}]}})", fmt::join(puts_, ","))});
  if (!response.ok()) throw sandbox::Failure("etcd refused a write: {}", response.body);
  puts_.clear();
}

}  // namespace plumb::bench
