#include "dataset/photo_table.h"

#include "dataset/photo_lookup.h"
#include "testing/testing.h"

namespace pomona {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<Sample> Samples() {
  return {{"/d/val/row1/a.jpg"}, {"/d/val/row2/a.jpg"}, {"/d/val/油茶, 1.001.jpg"}};
}

PhotoTable Read(std::string_view text) {
  const TempFolder folder;
  WriteFile(folder / "tags.csv", text);
  return ReadPhotoTable(folder / "tags.csv", Samples());
}

TEST(PhotoLookup, FindsAPhotoByTheEndOfAnyPath) {
  const PhotoLookup lookup(ImagesOf(Samples()));
  EXPECT_EQ(lookup.Find("row1/a.JPG"), 0);
  EXPECT_EQ(lookup.Find("row3/a.jpg"), std::nullopt);
  EXPECT_EQ(lookup.Find(R"(C:\elsewhere\row2\a.jpg)"), 1);
  EXPECT_EQ(lookup.Find("油茶, 1.001"), 2);
  EXPECT_EQ(lookup.Find("train/油茶, 1.001.jpg"), std::nullopt);
  EXPECT_THAT(ErrorOf([&] { lookup.Find("a.jpg"); }), HasSubstr("give the folder too"));
}

TEST(PhotoTable, ReadsWhatSpreadsheetsSave) {
  for (const char* text : {"photo,light\n\"油茶, 1.001.jpg\",night\nother.jpg,x",
                           "\uFEFFPhoto;Light;\r\n;;\r\n油茶, 1.001.jpg ; night;\r\n",
                           "photo\tlight\n油茶, 1.001\tnight\n"}) {
    const PhotoTable table = Read(text);
    EXPECT_THAT(table.columns, ElementsAre("light"));
    EXPECT_THAT(table.cells, ElementsAre(IsEmpty(), IsEmpty(), ElementsAre("night"))) << text;
  }
}

TEST(PhotoTable, NamesWhatIsWrong) {
  EXPECT_THAT(ErrorOf([] { Read("row1/a.jpg,night\n"); }),
              HasSubstr("first row must name the columns"));
  EXPECT_THAT(ErrorOf([] { Read("photo,light\nb.jpg,night\n"); }),
              HasSubstr("names none of the photos"));
  EXPECT_THAT(ErrorOf([] { Read("photo,light\nrow1/a,night\nrow1/a.jpg,day"); }),
              HasSubstr("two rows"));
  EXPECT_THAT(ErrorOf([] { Read("photo,light\n\"row1/a,night"); }), HasSubstr("quotation mark"));
}

}  // namespace
}  // namespace pomona
