#include "core/files.h"

#include <sys/resource.h>

#include <csignal>

#include "core/run_folder.h"
#include "core/text.h"
#include "testing/testing.h"

namespace pomona {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Files, AFailedWriteKeepsTheOldContentAndLeavesNoLitter) {
  const TempFolder folder;
  WriteFileDurably(folder / "model", "old");
  // A size limit fails a write part-way, as a full disk does.
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{100, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const std::string error =
      ErrorOf([&] { WriteFileDurably(folder / "model", std::string(1000, 'x')); });
  setrlimit(RLIMIT_FSIZE, &usual);

  EXPECT_THAT(error, HasSubstr("model: cannot write"));
  EXPECT_EQ(ReadFile(folder / "model", 100), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.Path()), {}), 1);
}

TEST(Files, ReadingNamesTheFileAndTheCause) {
  const TempFolder folder;
  EXPECT_THAT(ErrorOf([&] { ReadFile(folder / "gone", 9); }),
              AllOf(HasSubstr("gone"), HasSubstr("No such file")));
  WriteFile(folder / "big", "0123456789");
  EXPECT_THAT(ErrorOf([&] { ReadFile(folder / "big", 9); }), HasSubstr("limit"));
  WriteFile(folder / "latin", "m\xFBre");
  EXPECT_THAT(ErrorOf([&] { ReadText(folder / "latin", 9); }), HasSubstr("UTF-8"));
  WriteFile(folder / "marked", "\uFEFF成熟");
  EXPECT_EQ(ReadText(folder / "marked", 9), "成熟");
}

TEST(RunFolder, NeverReusesOneThatHoldsResults) {
  const TempFolder folder;
  const fs::path before = fs::current_path();
  fs::current_path(folder.Path());
  EXPECT_EQ(CreateRunFolder({}, "detect"), "runs/detect/1");
  EXPECT_EQ(CreateRunFolder({}, "detect"), "runs/detect/2");
  fs::current_path(before);

  EXPECT_TRUE(IsRunFolder(CreateRunFolder(folder / "mine", "detect")));
  EXPECT_EQ(CreateRunFolder(folder / "mine", "detect"), folder / "mine");
  WriteFile(folder / "mine/result", "");
  EXPECT_THAT(ErrorOf([&] { CreateRunFolder(folder / "mine", "detect"); }),
              HasSubstr("already holds"));
}

TEST(RunFolder, AdmitsOneWorkerAtATime) {
  const TempFolder folder;
  const auto lock = [&] { const FolderLock second(folder.Path()); };
  {
    const FolderLock first(folder.Path());
    EXPECT_THAT(ErrorOf(lock), HasSubstr("another run"));
  }
  EXPECT_EQ(ErrorOf(lock), "no error");
}

TEST(Text, LinesEndInAnyWay) {
  const std::string text = std::string(255, 'a') + "\r\n\nb\rc\n";
  std::vector<std::string_view> lines;
  ForEachLine(text, [&](std::string_view line, int number) {
    lines.push_back(line.substr(0, 1));
    EXPECT_EQ(LineIndex(text).LineAt(line.data() - text.data()), number);
  });
  EXPECT_THAT(lines, ElementsAre("a", "", "b", "c"));
}

TEST(Text, CsvFieldsStayText) {
  EXPECT_EQ(CsvText("a,\"b\""), "\"a,\"\"b\"\"\"");
  EXPECT_EQ(CsvText("=1+1"), "\"'=1+1\"");
}

TEST(Text, NoPasswordSurvives) {
  for (const auto& [text, shown] : std::vector<std::pair<std::string, std::string>>{
           {"rtsp://admin:p@ss/w rd@cam:554/live: lost", "rtsp://cam:554/live: lost"},
           {"http://cam/video?user=a&pwd=my secret", "http://cam"},
           {"admin:secret@cam/live: no such file", "cam/live: no such file"},
           {"rtsp://cam/user=admin_password=b_channel=1", "rtsp://cam"},
           {"http://cam/video?pwd=a@b", "http://"},
           {"photos/a@b.jpg", "photos/a@b.jpg"}}) {
    EXPECT_EQ(WithoutSecrets(text), shown);
  }
}

}  // namespace
}  // namespace pomona
