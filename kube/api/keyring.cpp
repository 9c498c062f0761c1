#include "kube/api/keyring.hpp"

#include "kube/api/encode.hpp"
#include "kube/base/base64.hpp"
#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

std::string secret_value(const Json& data, std::string_view prefix, std::string_view key) {
  return decode_base64(data[fmt::format("{}{}", prefix, key)].text()).value_or("");
}

std::optional<ServingPair> decode_serving_pair(const Json& data, std::string_view prefix) {
  ServingPair pair{.authority = secret_value(data, prefix, "ca.crt"),
                   .certificate = secret_value(data, prefix, "tls.crt"),
                   .key = secret_value(data, prefix, "tls.key")};
  if (pair == ServingPair{}) return std::nullopt;
  return pair;
}

nlohmann::json secret_value_or_null(std::string_view text) {
  return text.empty() ? nlohmann::json() : nlohmann::json(encode_base64(text));
}

void encode_serving_pair(const ServingPair& pair, const std::string& prefix, nlohmann::json& data) {
  data[prefix + "ca.crt"] = secret_value_or_null(pair.authority);
  data[prefix + "tls.crt"] = secret_value_or_null(pair.certificate);
  data[prefix + "tls.key"] = secret_value_or_null(pair.key);
}

}  // namespace

std::string Keyring::bundle() const {
  std::string all;
  const auto add = [&](const std::string& authority) {
    if (!all.empty() && !all.ends_with('\n')) all += '\n';
    all += authority;
  };
  if (current) add(current->authority);
  if (next) add(next->authority);
  add(previous_authority);
  return all;
}

Result<Keyring> parse_keyring(std::string_view secret) {
  return decode(secret, [](const Json& json) {
    const auto data = json["data"];
    return Keyring{.current = decode_serving_pair(data, ""),
                   .next = decode_serving_pair(data, "next-"),
                   .previous_authority = secret_value(data, "previous-", "ca.crt")};
  });
}

std::string encode_keyring_patch(const Keyring& keyring, const ResourceVersion& version) {
  nlohmann::json patch;
  patch["metadata"]["resourceVersion"] = version;
  auto& data = patch["data"];
  encode_serving_pair(keyring.current.value_or(ServingPair{}), "", data);
  encode_serving_pair(keyring.next.value_or(ServingPair{}), "next-", data);
  data["previous-ca.crt"] = secret_value_or_null(keyring.previous_authority);
  return to_text(patch);
}

}  // namespace plumb::kube
