#include "interchange/pickle.h"

#include "core/random.h"
#include "testing/testing.h"

namespace pomona {
namespace {

using namespace std::string_view_literals;

// {'call': os.system('ls'), 'list': [-2, 0.5]}
constexpr std::string_view kSample =
    "\x80\x02}q\x00(U\x04"
    "callcos\nsystem\nU\x02ls\x85RU\x04list](J\xFE\xFF\xFF\xFFG\x3F\xE0\0\0\0\0\0\0eu."sv;

TEST(Pickle, ACallIsOnlyNoted) {
  const Pickle pickle(kSample);
  EXPECT_EQ(pickle.Root().Get("call").ClassName(), "system");
  EXPECT_EQ(pickle.Root().Get("call").At(0).text, "ls");
  EXPECT_EQ(pickle.Root().Get("list").At(0).integer, -2);
  EXPECT_EQ(pickle.Root().Get("list").At(1).real, 0.5);
  EXPECT_TRUE(pickle.Root().Get("absent").At(3).Get("deeper").IsNone());
}

TEST(Pickle, EveryCutIsRefused) {
  for (size_t length = 0; length < kSample.size(); ++length) {
    EXPECT_EQ(ErrorOf([&] { Pickle(kSample.substr(0, length)); }), "its pickle is damaged")
        << length;
  }
}

TEST(Pickle, DamageThrowsNothingButError) {
  Random random{1};
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string bytes(kSample);
    bytes[random.Between(0, kSample.size() - 1)] = static_cast<char>(random.Between(0, 255));
    EXPECT_NO_THROW(ErrorOf([&] { Pickle(bytes).Root().Get("call").ClassName(); }));
  }
}

}  // namespace
}  // namespace pomona
