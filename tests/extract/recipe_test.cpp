#include "extract/recipe.h"

#include "extract/descriptors/bag_of_words.h"
#include "extract/media/picture_options.h"
#include "extract/tables/table_options.h"
#include "tests/support.h"

namespace lupi {
namespace {

std::string other_value(const Option& option) {
  if (!option.choices.empty()) return option.choices.back();
  if (option.name == "range") return "0/255";
  return option.name == "cell" ? "12" : fmt::to_string(to_number(option.fallback).value_or(option.least) + 1);
}

std::string identity_of(const RecipePart& part, InputKind kind) {
  ExtractorContext context{.kind = kind,
                           .file_digest = [](const fs::path& file) { return digest_of(file.filename().string()); }};
  if (part.needs_vocabulary()) context.vocabulary = std::make_shared<Vocabulary>(blank_vocabulary(part));
  return make_extractor(part, context)->identity();
}

}  // namespace

TEST_CASE("recipes parse, and print back") {
  CHECK(to_string(parse_recipe("FC7:layer=fc6+dsift:words=1e2,step=4")) == "vgg16:layer=fc6+dsift:words=100");
  CHECK(parse_recipe("resnet18:weights=/a+b/c,d.safetensors,frames=2")[0].weights_file() == "/a+b/c,d.safetensors");
  CHECK_THROWS_WITH(parse_recipe("resnet19"), ContainsSubstring("did you mean 'resnet18'"));
  CHECK_THROWS_WITH(parse_recipe("dsift:word=4"), ContainsSubstring("did you mean 'words'"));
}

TEST_CASE("a recipe's options are read as typed values") {
  const auto part = [](const char* recipe) { return parse_recipe(recipe)[0]; };
  CHECK(part("dsift:vocabulary=/v").vocabulary_file() == "/v");
  CHECK(part("dsift:words=7").stated_words() == 7);
  CHECK(part("hof").weights_file().empty());
  CHECK_FALSE(part("hof").takes_weights());
  CHECK(part("dap").predicts_attributes());
  CHECK_FALSE(part("table").predicts_attributes());

  RecipePart network = part("resnet18");
  network.set_weights_file("/w");
  CHECK(network.to_string() == "resnet18:weights=/w");
  CHECK(network.pools(InputKind::video));
  CHECK_FALSE(network.pools(InputKind::mesh));
  CHECK(part("table:pool=mean").pools(InputKind::table));

  const TableOptions table = table_options(part("table:keep=a/b,match=none"));
  CHECK(table.keep == Strings{"a", "b"});
  CHECK(table.match == TableOptions::Match::none);
  CHECK(spell_options(picture_options(part("hof:range=0/4095"))).to_string() ==
        "frames=5,input=rgb,pool=auto,range=0/4095,up=auto");
}

TEST_CASE("every option that shapes a feature changes its cache key") {
  for (const ExtractorType& type : extractor_types()) {
    // An exported network needs a real file, and is checked in test_exported.py; hub: is in test_hub_recipe.py.
    if (contains(type.reads, InputKind::table) || type.name == "exported" || type.name == "hub") continue;
    const RecipePart usual = parse_recipe(type.name + (type.name == "caffenet" ? ":weights=/first" : ""))[0];
    for (const Option& option : type.options) {
      // Pooling comes after the cache; a vocabulary counts by its content.
      if (option.name == "pool" || option.name == "vocabulary") continue;
      RecipePart changed = usual;
      changed.options.set(option, option.type == Option::Type::path ? "/second" : other_value(option));
      CAPTURE(type.name, option.name);
      CHECK(std::ranges::any_of(
          type.reads, [&](InputKind kind) { return identity_of(changed, kind) != identity_of(usual, kind); }));
    }
  }
}

TEST_CASE("the default number of words is one recipe, spelled out or not") {
  const auto key = [](const char* recipe) { return identity_of(parse_recipe(recipe)[0], InputKind::image); };
  CHECK(key("dsift") == key("dsift:words=400"));
  CHECK(key("dsift:encoding=vlad") == key("dsift:encoding=vlad,words=64"));
  CHECK(key("dsift:encoding=vlad") != key("dsift:encoding=vlad,words=400"));
}

TEST_CASE("how pictures are drawn changes neither the features' meaning nor their vocabulary") {
  const RecipePart photos = parse_recipe("dsift")[0];
  const RecipePart frames = parse_recipe("dsift:frames=3,words=400,pool=each")[0];
  const RecipePart flow = parse_recipe("dsift:input=flow")[0];
  CHECK(frames.meaning(InputKind::video) == photos.meaning(InputKind::image));
  CHECK(vocabulary_name(frames, InputKind::video) == vocabulary_name(photos, InputKind::image));
  CHECK(flow.meaning(InputKind::video) != photos.meaning(InputKind::image));
  CHECK(vocabulary_name(flow, InputKind::video) != vocabulary_name(photos, InputKind::image));
}

TEST_CASE("a key follows the content of weights and vocabularies, and not their path") {
  CHECK(identity_of(parse_recipe("resnet18:weights=/a/w")[0], InputKind::image) ==
        identity_of(parse_recipe("resnet18:weights=/b/w,frames=2")[0], InputKind::image));
  const RecipePart part = parse_recipe("dsift")[0];
  const auto other = std::make_shared<Vocabulary>(blank_vocabulary(part));
  other->centres(0, 0) = 1;
  CHECK(make_extractor(part, {.vocabulary = other})->identity() != identity_of(part, InputKind::image));
}

}  // namespace lupi
