#include "bootstrap/listeners/authority_file.hpp"

#include <gmock/gmock.h>

#include "tests/unit/client/files.hpp"

namespace plumb::loopback {
namespace {

class RenewedFiles : public ::testing::Test {
 protected:
  /// As the kubelet updates a Secret volume: the files are links into a folder that is swapped.
  kube::TlsFiles mount(const std::string& version, const Pki& pki) const {
    namespace fs = std::filesystem;
    folder.write(version + "/ca.crt", pki.authority.certificate);
    folder.write(version + "/tls.crt", pki.serving.certificate);
    folder.write(version + "/tls.key", pki.serving.key);
    fs::create_directory_symlink(version, folder.path("..data_tmp"));
    fs::rename(folder.path("..data_tmp"), folder.path("..data"));
    for (const std::string name : {"ca.crt", "tls.crt", "tls.key"}) {
      if (!fs::exists(folder.path(name))) fs::create_symlink("..data/" + name, folder.path(name));
    }
    return {folder.path("tls.crt"), folder.path("tls.key")};
  }

  void write_pair(const kube::PemPair& pair) const {
    folder.write("tls.crt", pair.certificate);
    folder.write("tls.key", pair.key);
  }

  Folder folder;
  Pki first;
  Pki second;
  std::shared_ptr<listeners::TlsIdentity> identity =
      must(listeners::TlsIdentity::load(mount("..1", first)));
  listeners::AuthorityFile authority{folder.path("ca.crt"), *identity};
};

TEST_F(RenewedFiles, AreFollowedThroughTheSwapOfASecretVolume) {
  EXPECT_FALSE(must(authority.reload(*identity)));
  mount("..2", second);
  EXPECT_TRUE(must(authority.reload(*identity)));
  EXPECT_EQ(must(authority.bundle()), second.authority.certificate);
}

TEST_F(RenewedFiles, APairWaitsForItsAuthority) {
  write_pair(second.serving);
  EXPECT_THAT(error_of(authority.reload(*identity)),
              testing::HasSubstr("ca.crt does not verify the new certificate"));
  folder.write("ca.crt", second.authority.certificate);
  EXPECT_TRUE(must(authority.reload(*identity)));
  EXPECT_EQ(must(authority.bundle()), second.authority.certificate);
}

TEST_F(RenewedFiles, AnAuthorityWaitsForItsPairUnlessItKeepsTheOldOne) {
  const auto both = first.authority.certificate + second.authority.certificate;
  folder.write("ca.crt", both);
  EXPECT_FALSE(must(authority.reload(*identity)));
  EXPECT_EQ(must(authority.bundle()), both);
  folder.write("ca.crt", second.authority.certificate);
  EXPECT_FALSE(must(authority.reload(*identity)));
  EXPECT_THAT(error_of(authority.bundle()), testing::HasSubstr("the certificate in use"));
  write_pair(second.serving);
  EXPECT_TRUE(must(authority.reload(*identity)));
  EXPECT_EQ(must(authority.bundle()), second.authority.certificate);
}

TEST_F(RenewedFiles, AHalfWrittenBundleIsNotUsedAndStopsNoRenewal) {
  folder.write("ca.crt", first.authority.certificate + second.authority.certificate.substr(0, 200));
  write_pair(first.serving_for({"localhost"}));
  EXPECT_TRUE(must(authority.reload(*identity)));
  EXPECT_THAT(error_of(authority.bundle()), testing::HasSubstr("incomplete"));
}

TEST_F(RenewedFiles, APairThatIsNotYetValidWaits) {
  const auto later = around_now().until;
  write_pair(first.serving_for({"localhost"}, {later - 1h, later}));
  EXPECT_THAT(error_of(authority.reload(*identity)), testing::HasSubstr("not yet valid"));
}

}  // namespace
}  // namespace plumb::loopback
