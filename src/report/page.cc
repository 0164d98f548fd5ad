#include "report/page.h"

#include <fmt/format.h>
#include <google/protobuf/stubs/strutil.h>

#include "image/codecs.h"
#include "report/assets.h"

namespace pomona {
namespace {

// The policy forbids the page to load anything, whatever the names in it.
constexpr std::string_view kFrame = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
<h1>{0}</h1>
{2}</html>
)";

std::string FigureHtml(std::string_view media_type, std::string_view bytes,
                       std::string_view caption) {
  return fmt::format("<figure><img src=\"{0}\" alt=\"{1}\"><figcaption>{1}</figcaption></figure>",
                     DataUrl(media_type, bytes), HtmlText(caption));
}

}  // namespace

Page::Page(fs::path folder, std::string title)
    : folder_(std::move(folder)), title_(std::move(title)) {}

void Page::AddHeading(std::string_view text) {
  parts_.emplace_back(fmt::format("<h2>{}</h2>\n", HtmlText(text)));
}

void Page::AddParagraph(std::string_view text) {
  parts_.emplace_back(fmt::format("<p>{}</p>\n", HtmlText(text)));
}

void Page::Add(const Table& table) {
  WriteFile(folder_ / "tables" / (table.name + ".csv"), ToCsv(table));
  parts_.emplace_back(ToHtml(table));
}

void Page::Add(const Plot& plot) { parts_.emplace_back(plot); }

void Page::AddPicture(const fs::path& name, const Image& picture, std::string_view caption) {
  const std::string jpeg = EncodeJpeg(picture);
  WriteFile(folder_ / name, jpeg);
  parts_.emplace_back(FigureHtml("image/jpeg", jpeg, caption));
}

void Page::AddGallery(std::string_view json) {
  std::string html =
      R"(<div id="gallery"></div><script type="application/json" id="gallery-data">)";
  for (const char letter : json) {  // or a name could end the script
    html += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  }
  parts_.emplace_back(fmt::format("{}</script>\n<script>{}</script>\n", html, kGalleryJs));
}

fs::path Page::Write() const {
  std::vector<Plot> plots;
  for (const auto& part : parts_) {
    if (const Plot* plot = std::get_if<Plot>(&part)) plots.push_back(*plot);
  }
  DrawPlots(plots, folder_ / "plots");
  std::string body;
  for (const auto& part : parts_) {
    const Plot* plot = std::get_if<Plot>(&part);
    body += plot == nullptr
                ? std::get<std::string>(part)
                : FigureHtml("image/svg+xml",
                             ReadFile(folder_ / "plots" / (plot->name + ".svg"), 64 * kMebibyte),
                             plot->caption);
  }
  WriteFile(folder_ / "report.html", fmt::format(kFrame, HtmlText(title_), kReportCss, body));
  return folder_ / "report.html";
}

std::string DataUrl(std::string_view media_type, std::string_view bytes) {
  std::string encoded;
  google::protobuf::Base64Escape(std::string(bytes), &encoded);
  return fmt::format("data:{};base64,{}", media_type, encoded);
}

}  // namespace pomona
