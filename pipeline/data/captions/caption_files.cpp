#include "pipeline/data/captions/caption_files.h"

#include "pipeline/data/captions/caption_text.h"
#include "pipeline/data/pairing.h"
#include "pipeline/data/paths.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

constexpr std::uint64_t kLargestCaptionFile = 1U << 20U;

/// One kind of file is a stray where the other outnumbers it this many times.
constexpr std::size_t kCaptionStrayRatio = 4;

enum class TextContent { blank, numbers, words };

/// Tells captions from YOLO labels, skeletons and other numbers, by the start of the file.
TextContent content_of_text_file(const fs::path& path) {
  constexpr std::uint64_t kBytesLookedAt = 2048;
  constexpr std::size_t kNumbersOfBox = 4;
  const InputFile file(path);
  std::string start = file.read(0, std::min(file.size(), kBytesLookedAt));
  std::erase(start, '\0');  // The Latin letters of UTF-16 then read as well.
  for (const std::string_view mark : {"\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"}) {
    if (start.starts_with(mark)) start.erase(0, mark.size());
  }
  std::ranges::replace_if(start, [](char c) { return c == ',' || c == ';' || c == ':'; }, ' ');

  const std::vector<std::string_view> pieces = words_of(start);
  const std::size_t numbers =
      std::ranges::count_if(pieces, [](auto piece) { return to_number(piece).has_value(); });
  const std::size_t words = pieces.size() - numbers;
  if (pieces.empty()) return TextContent::blank;
  if (words == 0) return TextContent::numbers;
  if (numbers < kNumbersOfBox) return TextContent::words;

  // Annotations may have a header, or a class's name on each line.
  const bool annotates =
      numbers > 2 * words || contains(std::array{FileType::boxes, FileType::skeleton}, file_type(path));
  return annotates ? TextContent::numbers : TextContent::words;
}

bool is_txt_file(const std::string& file) { return extension_of(file) == ".txt"; }

struct TextFiles {
  Strings of_words;
  std::size_t of_numbers = 0;
};

TextFiles sort_text_files(const TreeFiles& files) {
  TextFiles sorted;
  for (const std::string& file : files.data_files()) {
    if (!is_txt_file(file)) continue;
    TextContent content = TextContent::blank;
    // A file that cannot be opened is reported by whichever reader gets it.
    problem_of([&] { content = content_of_text_file(files.full(file)); });
    if (content == TextContent::words) sorted.of_words.push_back(file);
    if (content == TextContent::numbers) ++sorted.of_numbers;
  }
  return sorted;
}

/// The files of these types, but for .txt files, whose types count a blank caption as a picture without boxes.
std::size_t count_other_than_txt(TreeFiles& files, std::initializer_list<FileType> types) {
  return std::ranges::count_if(files.of(types), [](const std::string& file) { return !is_txt_file(file); });
}

/// What a tree holds besides captions.
struct OtherFiles {
  std::size_t media = 0;
  std::size_t annotations = 0;  ///< Boxes and skeletons, in any format but .txt.
  std::size_t numbers = 0;      ///< .txt files of numbers.
};

bool twins_are_captions(const Strings& texts, const OtherFiles& others, const SourceSpec& spec,
                        const Source& main) {
  // Among other files, a text that is named after no item is a note.
  const ItemNames names(main);
  const std::size_t captions =
      std::ranges::count_if(texts, [&](const auto& file) { return names.has(id_of(file)); });
  const auto ask = [&](std::size_t count, std::string_view noun, std::string_view choices) {
    fail("{} holds {} and {}; say which to read with {} texts, or {}", spec.path.string(),
         counted(captions, "caption file"), counted(count, noun), spec.media_flag(), choices);
  };

  const std::size_t annotations = others.annotations + others.numbers;
  if (kCaptionStrayRatio * captions <= annotations) return false;
  if (others.annotations > 0 || kCaptionStrayRatio * others.numbers > captions)
    ask(annotations, "annotation file", "boxes or skeletons");

  // The main folder is given again for what lies beside its items, or else to be read with another recipe.
  const bool is_main_folder = fs::is_directory(main.spec.path) && fs::equivalent(spec.path, main.spec.path);
  if (others.media == 0 || (is_main_folder && spec.features.empty())) return true;
  if (kCaptionStrayRatio * captions <= others.media) return false;
  ask(others.media, "media file", "images, videos or the like");
  return false;
}

}  // namespace

bool holds_captions(TreeFiles& files, const SourceSpec& spec, const ScanOptions& options) {
  if (!std::ranges::all_of(spec.features, &RecipePart::has_text_side)) return false;
  if (options.trained_on && options.trained_on != Media::texts) return false;
  OtherFiles others{.media = files.of({FileType::image, FileType::video, FileType::mesh}).size()};
  const bool paired = spec.role == SourceSpec::Role::paired && options.main != nullptr;
  if (others.media > 0 && !paired && !options.trained_on) return false;

  const TextFiles texts = sort_text_files(files);
  if (texts.of_words.empty()) return false;
  if (options.trained_on) return true;

  others.numbers = texts.of_numbers;
  others.annotations =
      count_other_than_txt(files, {FileType::boxes, FileType::skeleton, FileType::pose_frame, FileType::keypoints});
  // Skeletons in arrays, and in CSV files without a header, are known only as tables.
  const std::size_t unknown = others.numbers + count_other_than_txt(files, {FileType::table});
  if (others.media + others.annotations == 0 && kCaptionStrayRatio * unknown <= texts.of_words.size()) return true;
  return paired && twins_are_captions(texts.of_words, others, spec, *options.main);
}

void add_caption_files(Source& source, const TreeFiles& files) {
  CaptionCollector captions;
  for (const std::string& file : files.data_files()) {
    if (!is_txt_file(file)) continue;
    const fs::path path = files.full(file);
    const std::string problem = problem_of([&] {
      if (content_of_text_file(path) == TextContent::numbers) {
        source.strays.emplace_back(path, "it holds numbers, and no caption");
        return;
      }
      if (InputFile(path).size() > kLargestCaptionFile) fail("it is over the limit of 1 MB for a file of captions");

      Item item{.id = id_of(file)};
      captions.add(decode_captions(read_file(path), file), item);
      source.items.push_back(std::move(item));
    });
    if (!problem.empty()) source.skipped.emplace_back(path, problem);
  }
  captions.finish(source);
}

}  // namespace lupi
