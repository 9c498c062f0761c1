#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "kube/tls/certificates.hpp"
#include "tests/unit/results.hpp"

namespace plumb::loopback {

using results::error_of;
using results::must;

/// A temporary folder, removed with all that is in it.
class Folder {
 public:
  Folder() : path_(std::filesystem::temp_directory_path() / "plumb-test-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error{"cannot make " + path_};
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path_); }

  const std::string& path() const { return path_; }
  std::string path(const std::string& name) const { return path_ + "/" + name; }

  /// Replaces the file in one step, as the kubelet does, and returns its path.
  std::string write(const std::string& name, const std::string& content) const {
    std::filesystem::create_directories(std::filesystem::path{path(name)}.parent_path());
    std::ofstream{path(name + ".new")} << content;
    std::filesystem::rename(path(name + ".new"), path(name));
    return path(name);
  }

  std::string write_script(const std::string& name, const std::string& commands) const {
    auto script = write(name, "#!/bin/sh\ncd '" + path_ + "'\n" + commands);
    std::filesystem::permissions(script, std::filesystem::perms::owner_all);
    return script;
  }

 private:
  std::string path_;
};

inline kube::Validity around_now() {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  return {now - 1h, now + 24h};
}

/// An authority of its own, and a pair of each kind from it.
struct Pki {
  kube::PemPair authority = must(kube::make_authority("test authority", around_now()));
  kube::PemPair serving = serving_for({"127.0.0.1", "::1", "localhost", "api.localhost"});
  kube::PemPair client = must(kube::issue_certificate(
      authority,
      {.use = kube::CertificateUse::client, .common_name = "ann", .validity = around_now()}));

  kube::PemPair serving_for(std::vector<std::string> hosts,
                            kube::Validity validity = around_now()) const {
    return must(kube::issue_certificate(
        authority, {.common_name = "server", .hosts = std::move(hosts), .validity = validity}));
  }
};

}  // namespace plumb::loopback
