#include "kube/tls/rotation.hpp"

#include <gmock/gmock.h>

namespace plumb::kube {
namespace {

class Rotation : public testing::Test {
 protected:
  static constexpr Duration lifetime = 24h * 365;

  ServingPair new_pair() {
    const auto number = ++issued;
    return {fmt::format("<authority {}>\n", number), fmt::format("certificate {}", number), "key",
            clock + lifetime};
  }

  Keyring rotated(const Keyring& keyring, Duration trusted_for) {
    return rotate_keyring(keyring, trusted_for, lifetime, clock, issue).value();
  }

  Keyring restored(const Keyring& stored, const Keyring& known) {
    return restore_keyring(stored, known, "<registered>\n", clock, issue).value();
  }

  int issued = 0;
  Time clock{24h * 20'000};
  IssuePair issue = [this] { return new_pair(); };
};

TEST_F(Rotation, NeverShowsAPairThatALaggingPartyWouldDistrust) {
  Keyring keyring{.current = new_pair()};
  Time changed = clock;
  for (const auto end = clock + 3 * lifetime; clock < end; clock += 9min) {
    const auto next = rotated(keyring, clock - changed);
    if (next == keyring) continue;
    EXPECT_GE(clock - changed, 10min);
    EXPECT_GT(keyring.current->expires - clock, lifetime / 4);
    EXPECT_THAT(keyring.bundle(), testing::HasSubstr(next.current->authority));
    EXPECT_THAT(next.bundle(), testing::HasSubstr(keyring.current->authority));
    keyring = next;
    changed = clock;
  }
  EXPECT_EQ(keyring.bundle(), "<authority 5>\n");
}

TEST_F(Rotation, WaitsForTrustUnlessThePairIsAboutToExpire) {
  const Keyring keyring{.current = new_pair(), .next = new_pair()};
  clock += lifetime - 1h;
  EXPECT_EQ(rotated(keyring, 9min), keyring);
  clock += 55min;
  EXPECT_EQ(rotated(keyring, 0s).current, keyring.next);
}

TEST_F(Rotation, RestoresThePairInUseAndGivesItASuccessor) {
  const Keyring known{.current = new_pair()};
  EXPECT_EQ(restored({}, known).current, known.current);
  EXPECT_EQ(restored({}, known).bundle(), "<authority 1>\n<authority 3>\n");
}

TEST_F(Rotation, StartsAfreshWithoutDistrustingWhatOthersMayShow) {
  const Keyring expired{.current = new_pair()};
  clock += lifetime;
  EXPECT_EQ(restored({}, expired).bundle(), "<authority 2>\n<registered>\n");
  EXPECT_EQ(restored({.next = new_pair()}, {}).bundle(), "<authority 3>\n<registered>\n");
}

TEST_F(Rotation, ComesBackFromItsSecretAsItWent) {
  const Keyring full{ServingPair{"a", "b", "c"}, ServingPair{"d", "e", "f"}, "g"};
  for (const auto& keyring : {full, Keyring{full.current}, Keyring{}})
    EXPECT_EQ(parse_keyring(encode_keyring_patch(keyring, "1")).value(), keyring);
  EXPECT_EQ(full.bundle(), "a\nd\ng");
}

}  // namespace
}  // namespace plumb::kube
