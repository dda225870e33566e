#include "characters/corpus.h"

#include <map>

#include "common/utf8.h"
#include "files/text.h"
#include "files/whole.h"

namespace characters {

Corpus read_corpus(const std::string& path) {
  std::string bytes = files::read_bytes(path);
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  const std::string text = common::well_formed(bytes);
  // Each stray byte has become three. A few are tolerated, but not another encoding.
  const std::size_t stray = (text.size() - bytes.size()) / 2;
  if (bytes.find('\0') != std::string::npos || stray > bytes.size() / 100 + 2)
    throw files::BadFile(path + ": it is not UTF-8 text; unpack it, or convert it with iconv");
  const auto for_each_character = [&](const auto& visit) {
    for (std::size_t i = 0; i < text.size(); i += common::character_length(text[i])) {
      visit(std::string_view(text).substr(i, common::character_length(text[i])));
    }
  };
  std::map<std::string_view, int> places;
  for_each_character([&](std::string_view character) { places.try_emplace(character); });
  Corpus corpus;
  for (auto& [character, place] : places) {
    place = static_cast<int>(corpus.alphabet.size());
    corpus.alphabet.emplace_back(character);
  }
  for_each_character([&](std::string_view character) { corpus.ids.push_back(places.at(character)); });
  return corpus;
}

}  // namespace characters
