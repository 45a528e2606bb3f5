#include "front/cli/console.hpp"

#include "base/os/background.hpp"
#include "front/cli/output.hpp"

namespace jobwarden {

Console::Console() : texts_(std::make_shared<Mailbox<std::optional<std::string>>>(1000)) {
  writer_ = in_background([texts = texts_] {
    while (true) {
      wait_readable({texts->descriptor()}, std::nullopt);
      for (const auto& text : texts->take_all()) {
        if (!text) return;
        print_error(*text);
      }
    }
  });
}

Console::~Console() {
  texts_->post(std::nullopt);
  ready_within(writer_, std::chrono::seconds(3));
}

}  // namespace jobwarden
