#include "kube/client/system_roots.hpp"

#include <cstdlib>
#include <filesystem>
#include <set>

#include "kube/base/scanner.hpp"
#include "kube/client/read_file.hpp"
#include "kube/tls/pem.hpp"

namespace plumb::kube {
namespace {

std::string variable_or(const char* name, const char* otherwise) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): Plumb never changes its environment.
  const char* const value = std::getenv(name);
  return value && *value ? value : otherwise;
}

void collect_certificates(const std::string& path, std::set<std::string>& blocks) {
  constexpr std::size_t largest_bundle = std::size_t{16} << 20;
  constexpr std::string_view begin = "-----BEGIN CERTIFICATE-----";
  constexpr std::string_view end = "-----END CERTIFICATE-----";
  const auto text = read_file(path, largest_bundle).value_or("");
  for (const auto piece : split(text, end)) {
    if (const auto first = piece.rfind(begin); first != std::string_view::npos)
      blocks.insert(fmt::format("{}{}\n", piece.substr(first), end));
  }
}

Result<std::string> read_system_roots() {
  namespace fs = std::filesystem;
  const auto file = variable_or("SSL_CERT_FILE", "/etc/ssl/certs/ca-certificates.crt");
  const auto folders = variable_or("SSL_CERT_DIR", "/etc/ssl/certs:/etc/pki/tls/certs");
  // A system's folder has most certificates three times.
  std::set<std::string> blocks;
  collect_certificates(file, blocks);
  for (const auto folder : split(folders, ":")) {
    std::error_code ignored;
    for (fs::directory_iterator entry{folder, ignored}; entry != end(entry);
         entry.increment(ignored)) {
      if (entry->is_regular_file(ignored)) collect_certificates(entry->path(), blocks);
    }
  }
  // libcurl would refuse them all for one that is damaged.
  std::erase_if(blocks, [](const std::string& block) { return !read_certificate(block); });
  ERR_clear_error();
  if (blocks.empty()) {
    return fail("no certificate authority is in {} (SSL_CERT_FILE) or in {} (SSL_CERT_DIR)", file,
                folders);
  }
  return fmt::to_string(fmt::join(blocks, ""));
}

}  // namespace

const Result<std::string>& SystemRoots::pem() {
  if (!pem_) pem_ = read_system_roots();
  return *pem_;
}

}  // namespace plumb::kube
