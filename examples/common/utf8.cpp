#include "common/utf8.h"

namespace common {
namespace {

constexpr std::string_view kReplacement = "\xEF\xBF\xBD";

/// The narrower ranges of a second byte rule out overlong forms, surrogates and what lies beyond U+10FFFF.
bool may_follow(unsigned char lead, std::size_t position, unsigned char byte) {
  const int least = position > 1 ? 0x80 : lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const int most = position > 1 ? 0xBF : lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  return least <= byte && byte <= most;
}

bool may_lead(unsigned char byte) { return byte < 0x80 || (0xC2 <= byte && byte <= 0xF4); }

}  // namespace

std::size_t character_length(unsigned char lead) { return lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4; }

std::string take_characters(std::string& bytes) {
  std::string text;
  std::string_view rest = bytes;
  while (!rest.empty()) {
    const std::size_t wanted = may_lead(rest[0]) ? character_length(rest[0]) : 0;
    std::size_t found = 1;
    while (found < wanted && found < rest.size() && may_follow(rest[0], found, rest[found])) ++found;
    if (found < wanted && found == rest.size()) break;
    text += found == wanted ? rest.substr(0, found) : kReplacement;
    rest.remove_prefix(found);
  }
  bytes.erase(0, bytes.size() - rest.size());
  return text;
}

std::string well_formed(std::string bytes) {
  std::string text = take_characters(bytes);
  if (!bytes.empty()) text += kReplacement;
  return text;
}

}  // namespace common
