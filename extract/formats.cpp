#include "extract/formats.h"

#include <boost/regex.hpp>
#include <unordered_map>

#include "core/text.h"
#include "extract/manifest_format.h"

namespace lupi {
namespace {

/// Enough for the header of a table with some thousands of columns.
constexpr std::uint64_t kHeadBytes = 64U << 10U;

/// Files that lie among the items and are none themselves.
std::vector<Format> other_formats() {
  return {
      {.name = "spreadsheet",
       .extensions = ".xlsx .xlsm .xls .ods .numbers",
       .advice = "spreadsheets are not read; save it as CSV (UTF-8)"},
      {.name = "data frame",
       .extensions = ".parquet .arrow .feather .pkl .pickle .h5 .hdf5 .rds",
       .advice = "this kind of file is not read; save the table as CSV or .npz"},
      {.name = "archive",
       .extensions = ".zip .gz .tgz .bz2 .xz .tar .7z .rar",
       .advice = "unpack the archive first"},
      {.name = "camera raw picture",
       .extensions = ".cr2 .cr3 .nef .arw .dng .orf .raf .rw2",
       .advice = "raw pictures are not read; export them as JPEG or TIFF"},
      // Proxies, thumbnails, edits, subtitles and sound that cameras and editors put beside a picture or a clip.
      {.name = "sidecar file",
       .extensions =
           ".lrv .lrf .thm .xmp .aae .pp3 .dop .srt .vtt .moi .cpi .bdm .mpl .wav .mp3 .m4a .tfw .jgw .pgw "
           ".prj .ovr .md5 .sha256"},
      {.name = "document",
       .extensions = ".md .rst .yaml .yml .toml .cfg .ini .pdf .html .htm .doc .docx .pptx .rtf .py .m .r .sh .bat "
                     ".ipynb .log .db .names .cache .lnk .url .bak .tmp .part .crdownload .lupi .safetensors .pt "
                     ".pth .pt2 .onnx"},
      {.name = "part of a mesh", .extensions = ".mtl .bin"},
  };
}

}  // namespace

FileHead FileHead::read(const fs::path& path) {
  const InputFile file(path);
  return {.path = path, .extension = extension_of(path), .bytes = file.read(0, std::min(file.size(), kHeadBytes))};
}

bool FileHead::is_text() const { return !bytes.empty() && bytes.find('\0') == std::string::npos; }

bool FileHead::has_column(std::string_view pattern) const {
  // A byte-order mark ends in BF.
  const boost::regex cell(fmt::format("(^|[,;\\t|]|\xBF)[ \"]*({})[ \"]*([,;\\t|]|$)", pattern),
                          boost::regex::icase);
  return boost::regex_search(bytes, cell);
}

bool Format::has_extension(std::string_view extension) const { return contains(words_of(extensions), extension); }

const std::vector<Format>& formats() {
  static const std::vector<Format> all = [] {
    std::vector<Format> listed;
    for (const std::vector<Format>& family :
         {picture_formats(), video_formats(), mesh_formats(), box_formats(), skeleton_formats(),
          std::vector{manifest_format()}, table_formats(), other_formats()}) {
      listed.insert(listed.end(), family.begin(), family.end());
    }
    return listed;
  }();
  return all;
}

FileType file_type_by_name(std::string_view name) {
  static const auto types = [] {
    std::unordered_map<std::string, FileType> by_extension;
    for (const Format& format : formats()) {
      // Pictures and videos are sniffed when they are decoded: a scan would take too long to open each.
      const bool is_media = contains(std::array{FileType::image, FileType::video, FileType::mesh}, format.type);
      const bool must_open = format.sniff != nullptr && !is_media;
      for (const std::string_view extension : words_of(format.extensions)) {
        FileType& type = by_extension.try_emplace(std::string(extension), format.type).first->second;
        if (must_open || type != format.type) type = FileType::table;
      }
    }
    return by_extension;
  }();

  const std::size_t dot = name.rfind('.');
  const auto found = dot == std::string_view::npos ? types.end() : types.find(lower(name.substr(dot)));
  return found != types.end() ? found->second : FileType::unknown;
}

FileType file_type(const fs::path& path) {
  const FileType named = file_type_by_name(path.native());
  if (named != FileType::table && named != FileType::unknown) return named;

  FileHead head = FileHead::read(path);
  if (named == FileType::unknown) {
    if (!head.is_text()) return FileType::unknown;
    head.extension = ".csv";
  }
  for (const Format& format : formats()) {
    if (format.has_extension(head.extension) && (format.sniff == nullptr || format.sniff(head))) return format.type;
  }
  return FileType::other;
}

std::string_view advice_for(const fs::path& path) {
  const std::string extension = extension_of(path);
  for (const Format& format : formats()) {
    if (format.has_extension(extension)) return format.advice;
  }
  return {};
}

}  // namespace lupi
