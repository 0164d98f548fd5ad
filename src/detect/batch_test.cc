#include "detect/batch.h"

#include <numeric>
#include <thread>

#include "detect/photo_list.h"
#include "testing/models.h"
#include "testing/testing.h"

namespace pomona {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Batch, ReportsInOrderAndStopsAtAFailure) {
  const Pipeline pipeline(ScrambledModel("yolov5-n"));
  std::vector<int> reported;
  const PhotoJob job = [&](int index, Runner& /*runner*/) -> Report {
    if (index == 40) throw Error("forty");
    std::this_thread::sleep_for(std::chrono::milliseconds(index % 3));
    return [&reported, index] { reported.push_back(index); };
  };
  EXPECT_EQ(ErrorOf([&] { RunBatch(pipeline, 100, 4, job); }), "forty");
  std::vector<int> expected(40);
  std::ranges::iota(expected, 0);
  EXPECT_EQ(reported, expected);
}

TEST(PhotoList, NamesMirrorFoldersAndNeverCollide) {
  const TempFolder folder;
  for (const char* name :
       {"row1/a.jpg", "row1/a.png", "row1/a.png.jpg", "row2/a.jpg", "classes.jpg"}) {
    WriteFile(folder / name, "");
  }
  fs::create_directory(folder / "empty");
  const auto names = [&](const std::vector<fs::path>& sources) {
    std::vector<std::string> result;
    for (const ListedPhoto& photo : ListPhotos(sources).photos) result.push_back(photo.name);
    return result;
  };
  EXPECT_THAT(names({folder / "row2/a.jpg", folder / "row1/a.jpg", folder / "row2/"}),
              ElementsAre("row2/a", "row1/a"));
  EXPECT_THAT(names({folder / "row1/"}), ElementsAre("a", "a.png", "a.png.jpg"));
  EXPECT_THAT(names({folder / "classes.jpg"}), ElementsAre("classes.jpg"));
  EXPECT_THAT(ListPhotos(std::vector{folder / "gone", folder / "empty"}).failures,
              ElementsAre(HasSubstr("gone: no such"), HasSubstr("empty: no photos")));
}

}  // namespace
}  // namespace pomona
