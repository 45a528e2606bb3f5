#include "cluster/publish/mail.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "base/core/text.hpp"
#include "base/os/spawn.hpp"

namespace jobwarden {
namespace {

// A line of a mail may have 998 bytes.
constexpr std::size_t kLongestMailLine = 900;

/// Cuts valid UTF-8 between characters. There is at least one piece.
std::vector<std::string_view> pieces_of(std::string_view text, std::size_t most_bytes) {
  std::vector<std::string_view> pieces;
  while (text.size() > most_bytes) {
    std::size_t size = most_bytes;
    while ((static_cast<unsigned char>(text[size]) & 0xc0U) == 0x80U) --size;
    pieces.push_back(text.substr(0, size));
    text.remove_prefix(size);
  }
  pieces.push_back(text);
  return pieces;
}

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80U; }

/// As it is if that is safe, and otherwise in the encoded words of RFC 2047.
std::string header_text(std::string_view any) {
  std::string text = printable(any);
  if (std::ranges::all_of(text, is_ascii) && text.find("=?") == std::string::npos &&
      text.size() <= kLongestMailLine)
    return text;
  constexpr std::size_t kBytesInAWord = 18;  // Keeps its line within 76 characters.
  std::vector<std::string> encoded;
  for (const auto piece : pieces_of(text, kBytesInAWord)) {
    std::string& word = encoded.emplace_back("=?UTF-8?Q?");
    for (const char c : piece) {
      const auto byte = static_cast<unsigned char>(c);
      word +=
          is_ascii(c) && std::isalnum(byte) != 0 ? std::string(1, c) : fmt::format("={:02X}", byte);
    }
    word += "?=";
  }
  return join(encoded, "\n ");
}

/// Unlike a pipe, it never makes us wait for the other side.
Descriptor file_in_memory() { return Descriptor(::memfd_create("mail", MFD_CLOEXEC)); }

}  // namespace

Result<std::string> mail_address(std::string_view text) {
  constexpr std::size_t kLongestAddress = 254;
  const auto is_fit = [](char c) {
    return is_ascii(c) && (std::isalnum(static_cast<unsigned char>(c)) != 0 ||
                           std::string_view("@._+-='").find(c) != std::string_view::npos);
  };
  if (text.empty() || text.size() > kLongestAddress || text.starts_with('-') ||
      std::ranges::count(text, '@') > 1 || !std::ranges::all_of(text, is_fit))
    return because("{} is not a mail address", excerpt(text));
  return std::string(text);
}

Result<std::vector<std::string>> mail_addresses(std::string_view list) {
  std::vector<std::string> addresses;
  for (auto item : split(list, ',')) {
    // Of "Name <address>", only the address.
    item = trim(item);
    if (const auto open = item.rfind('<'); open != std::string_view::npos && item.ends_with('>'))
      item = item.substr(open + 1, item.size() - open - 2);
    for (const auto word : words(item)) {
      const auto address = mail_address(word);
      if (!address) return tl::unexpected(address.error());
      addresses.push_back(*address);
    }
  }
  if (addresses.empty()) return because("there is no mail address");
  return addresses;
}

std::string Mailer::message(const Mail& mail) const {
  std::string text = from ? fmt::format("From: {}\n", *from) : "";
  text += fmt::format(
      "To: {}\nSubject: {}\nAuto-Submitted: auto-generated\nMIME-Version: 1.0\n"
      "Content-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: 8bit\n\n",
      join(mail.to, ",\n "), header_text(mail.subject));
  auto lines = split(mail.body, '\n');
  if (lines.back().empty()) lines.pop_back();
  for (const auto line : lines) {
    const std::string clean = printable(line);
    for (const auto piece : pieces_of(clean, kLongestMailLine)) text.append(piece).push_back('\n');
  }
  return text;
}

Result<void> Mailer::send(const Mail& mail) const {
  constexpr Duration kPatience = std::chrono::seconds(60);
  const Descriptor input = file_in_memory();
  const Descriptor output = file_in_memory();
  if (!output || !write_all(input.get(), message(mail)) || ::lseek(input.get(), 0, SEEK_SET) != 0)
    return because(ErrorKind::refused, "no room for a mail: {}", error_text());

  // With -i, a line of one dot is text.
  SpawnOptions options{.program = program.value_or("sendmail"),
                       .own_group = true,
                       .output = output.get(),
                       .input = input.get()};
  options.argv = {options.program, "-i"};
  if (from) options.argv.insert(options.argv.end(), {"-f", *from});
  options.argv.insert(options.argv.end(), mail.to.begin(), mail.to.end());
  auto child = spawn(options);
  if (!child && !program) {
    // Its usual place is not on cron's PATH.
    options.program = options.argv.front() = "/usr/sbin/sendmail";
    child = spawn(options);
  }
  if (!child) {
    return because(ErrorKind::refused, "cannot start {}: {}", options.program,
                   error_text(child.error()));
  }
  const auto status = child->wait(kPatience);
  if (!status)
    return because("{} gave no answer in {}", options.program, format_duration(kPatience));
  if (*status == 0) return {};
  ::lseek(output.get(), 0, SEEK_SET);
  return because(ErrorKind::refused, "{} exited with {}: {}", options.program,
                 exit_code_of(*status), excerpt(trim(read_all(output.get()).value_or(""))));
}

}  // namespace jobwarden
