#include "analysis/import/unnamed_nodes.hpp"

#include <algorithm>
#include <cctype>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

/// "gpu-n1.csv" mentions n1, and "gpu-n12.csv" does not.
bool path_mentions(std::string_view path, std::string_view node) {
  const auto is_in_word = [&](std::size_t at) {
    return at < path.size() && std::isalnum(static_cast<unsigned char>(path[at])) != 0;
  };
  node = node.substr(0, node.find('.'));
  for (auto at = path.find(node); at != std::string_view::npos; at = path.find(node, at + 1)) {
    if ((at == 0 || !is_in_word(at - 1)) && !is_in_word(at + node.size())) return true;
  }
  return false;
}

}  // namespace

std::optional<std::string> UnnamedNodes::named_node_of(const std::string& file) const {
  if (named_.empty()) return std::nullopt;
  if (named_.size() == 1) return named_.front();
  const auto is_mentioned = [&](const std::string& node) { return path_mentions(file, node); };
  if (std::ranges::count_if(named_, is_mentioned) == 1)
    return *std::ranges::find_if(named_, is_mentioned);
  throw Failure(
      "{} names no node, and could be of any of {}; put its node's name in the file's name", file,
      name_some(named_));
}

std::string UnnamedNodes::numbered(std::size_t number, const std::string& file) {
  while (numbered_.size() <= number) {
    const bool is_taken = std::ranges::count(numbered_, file) > 0;
    numbered_.push_back(is_taken ? fmt::format("{} ({})", file, numbered_.size() + 1) : file);
  }
  return numbered_[number];
}

void UnnamedNodes::rename_if_single(SampleSet& samples) const {
  if (numbered_.size() != 1) return;
  auto node = samples.nodes.extract(numbered_.front());
  if (!node) return;
  node.key() = "unknown";
  samples.nodes.insert(std::move(node));
}

}  // namespace jobwarden
